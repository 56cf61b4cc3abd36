"""Numbers in English words and in digits."""

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]

# Words that are added, that multiply what stands before them, and that close a group of three.
ADDED = {word: number for number, word in enumerate([*_ONES, *_TEENS.split()], 1)}
ADDED |= {word: 10 * number for number, word in enumerate(_TENS, 2)}
ADDED |= {f"{tens}-{ones}": ADDED[tens] + ADDED[ones] for tens in _TENS for ones in _ONES}
_PARTS = {"third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
FACTORS = {"dozen": 12, "hundred": 100, "half": 0.5}
FACTORS |= {name + ending: 1 / parts for name, parts in _PARTS.items() for ending in ("", "s")}
GROUPS = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_SMALL = "(?:(?:{})(?:[- ](?:{ones}))?|{}|{ones})".format(
    "|".join(_TENS), _TEENS.replace(" ", "|"), ones="|".join(_ONES)
)
_HUNDREDS = f"(?:(?:{_SMALL}|a) hundred(?: (?:and )?{_SMALL})?|{_SMALL})"
_GROUP = f"(?:{'|'.join(GROUPS)})"
# A longer number is a name, such as an account's, and would not be exact in a float.
_DIGITS = r"-?(?:\d{1,3}(?:,\d\d\d){1,3}|[1-9]\d{0,11}|0)(?:\.\d{1,6})?"
# A pattern for one number, in tokens that are joined by spaces.
NUMBER = "|".join(
    [
        r"(?:1[0-2]|0?[1-9])(?::[0-5]\d)? [ap]m|[0-2]?\d:[0-5]\d",
        f"(?:{_HUNDREDS}|half a|a|{_DIGITS}) {_GROUP}"
        f"(?: (?:and )?{_HUNDREDS}(?: {_GROUP})?){{0,2}}",
        f"(?:{_SMALL}|half a|a|{_DIGITS}) dozen",
        f"(?:{_SMALL}|a)[- ](?:{'|'.join(_PARTS)})s? of",
        rf"(?:(?:{_DIGITS}|{_SMALL}) )?\d{{1,3}}/[1-9]\d{{0,2}}",
        _HUNDREDS,
        _DIGITS,
    ]
)
