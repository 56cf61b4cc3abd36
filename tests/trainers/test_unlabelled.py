import json

from keras_entail.data import read_pairs
from trainers import unlabelled


def test_new_pairs_leave_out_the_unwanted_images(write, tmp_path):
    captions = ["A dog runs on grass .", "A brown dog is outside .", "A cat sleeps on grass ."]
    captions += ["The cat naps .", "A zebra runs on sand .", "One zebra is striped ."]
    flickr = write(
        "c.token", "\n".join(f"{n // 2}.jpg#{n % 2}\t{c}" for n, c in enumerate(captions))
    )
    rows = [
        "A dog runs on grass.,A dog moves.",
        "A cat sleeps on grass.,A cat rests.",
        "A zebra runs on sand.,It is a zebra.",
    ]
    rows += ["A cow runs on grass.,A cow rests on grass.", "The brown cat naps.,It is brown."]
    train = write("train.csv", "premise,hypothesis,label\n" + ",neutral\n".join(rows) + ",neutral")
    test = write("test.jsonl", json.dumps({"captionID": "2.jpg#1", "sentence1": captions[5]}))

    def made(rows, out):
        flags = f"--train {train} --captions {flickr} --without-images {test} --graph demo"
        assert unlabelled.main(f"{flags} --rows {rows} --out {tmp_path / out}".split()) == 0
        return list(map(json.loads, (tmp_path / out / "unlabelled.jsonl").read_text().splitlines()))

    pairs = made(60, "a")
    assert made(5, "b") == pairs[:5]
    kept = [f"{pair.premise},{pair.hypothesis}" for pair in read_pairs(tmp_path / "a/train.jsonl")]
    assert kept == rows[:2] + rows[3:]
    assert len({(pair["premise"], pair["hypothesis"]) for pair in pairs}) == 60
    assert len({pair["kind"] for pair in pairs}) == 8
    assert "zebra" not in str([pair for pair in pairs if pair["kind"] != "graph phrases"])
    assert {
        "premise": "A brown dog is outside.",
        "hypothesis": "A dog moves.",
        "kind": "another caption",
    } in pairs
