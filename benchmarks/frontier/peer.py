"""Answers requests on standard input with a cross-encoder. It runs in the peers' environment."""

import json
import sys

import torch
import transformers

_BATCH = 32


def main(name: str) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
    for request in sys.stdin:
        pairs = json.loads(request)
        labels: dict[int, int] = {}
        order = sorted(range(len(pairs)), key=lambda row: len("".join(pairs[row])))  # less padding
        for rows in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            sides = ([pairs[row][side] for row in rows] for side in (0, 1))
            with torch.inference_mode():
                logits = model(**tokenizer(*sides, padding=True, return_tensors="pt")).logits
            labels |= dict(zip(rows, logits.argmax(1).tolist(), strict=True))
        print(
            json.dumps([model.config.id2label[labels[row]] for row in sorted(labels)]), flush=True
        )


if __name__ == "__main__":
    main(sys.argv[1])
