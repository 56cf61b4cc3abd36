"""The wording in which an answer speaks of itself or its sources, and not of the world."""

import re

from keras_entail.text.citations import NAMED, SOURCE

_GIVEN = r"(?:(?:given|provided|retrieved|above|available|attached|first|second|third|news) )*"
_TEXT = (
    rf"(?:(?:(?:the|these|this|those|your|all|both) )?{_GIVEN}{NAMED}"
    rf"|(?:(?:the|these|this|those|your|both) {_GIVEN}|given |provided )"
    rf"(?:{SOURCE}|article|text|information|(?:structured )?data)(?: provided| given| above)?\b)"
)
_CONNECTIVE = (
    r"(?:additionally|also|finally|first(?:ly)?|furthermore|hence|however|in addition|lastly"
    r"|in conclusion|in short|in summary|meanwhile|moreover|next|overall|second(?:ly)?|so|therefore"
    r"|third(?:ly)?|thus|to sum up|to summari[sz]e|unfortunately|sure|certainly|of course"
    r"|absolutely|yes|no|for example|for instance|on the other hand),"
)
_SAYS = (
    r"(?:also |further )?(?:states?|says?|mentions?|notes?|explains?|suggests?|indicates?|reports?"
    r"|describes?|discusses|discuss|highlights?|shows?|emphasi[sz]es?|confirms?)"
)
_HERE = (
    r"(?:here(?:'s|\u2019s| is| are)|below (?:is|are)|the following (?:is|are)(?= a | the | some ))"
)

_AT_WORK = (
    r"let(?:['\u2019]s| us| me) |i(?:['\u2019]ll| will| can) (?:explain|summari[sz]e|walk you)\b"
    r"|i(?:['\u2019]ve| have)? (?:read|reviewed|looked|gone|checked|summari[sz]ed)\b[\w ]{0,12}"
    rf" (?:{_TEXT}|it\b)"
)

# These stand before what is asserted, and are taken off.
FRAME = re.compile(
    r"(?i)(?:^|(?<=: ))(?:(?:"
    + "|".join(
        [
            _CONNECTIVE,
            r"(?:short answer|answer|summary|note|tl;dr|conclusion|step \d+)[:.]",
            rf"(?:based on|according to|as \w+ in|from|in|per) {_TEXT},?",
            rf"{_TEXT} {_SAYS}(?: that)?",
            r"(?:it (?:appears|seems|is clear|can be (?:inferred|concluded))|we can \w+"
            r"|it(?:'s| is) (?:mentioned|stated|important to note|worth \w+ing)"
            r"|please note|note) that",
            r"the (?:correct |short )?answer(?: to (?:the|your) (?:\w+ )?question)? is:?",
        ]
    )
    + r")\s+)+"
)
ATTRIBUTION = re.compile(
    rf"(?i),? (?:according to|as (?:\w+ )?(?:in|by)|based on) {_TEXT}(?=[.,;:]|$)"
)
SOURCE_NAME = re.compile(rf"(?i)\b{_TEXT}")
# These join or frame facts, and are none themselves. So they are never new to a document.
LINKING = re.compile(
    r"(?i)(?:additional|according|across|along|although|among|another|any|around|because|before"
    r"|between|both|despite|different|due|during|each|either|following|follows|further|however"
    r"|many|most|much|one|other|others|out|over|overall|per|several|since|should|still|such|through"
    r"|various|whether|within|ways?|information|instructions|details?"
    r"|(?:includ|provid|involv|us|stat|indicat|describ|not|hav|mak|tak)(?:e|es|ed|ing)"
    r"|(?:mention|explain|discuss|suggest|highlight|report|help)(?:e?s|ed|ing)?)(?:ly)?"
)
ANNOUNCEMENT = re.compile(rf"(?i)^{_HERE}\s+")
STEPS = re.compile(r"(?i)\b(?:steps|instructions|tips)\b[^.]*:$")
SEQUEL = re.compile(r"(?i)(?: as follows| the following)?\s*:$")
# What is left of a lead-in such as "Here is a short summary of the text in 50 words:".
ABOUT_ITSELF = re.compile(
    rf"(?i)(?:this is )?(?:(?:an?|the|my|your|some|\w+|short|brief) ){{0,3}}"
    r"(?:summary|answer|overview|response|explanation|breakdown|recap|details|findings|information"
    r"|points|takeaways|facts|highlights|what (?:i|we) \w+)\b(?! (?:is|was|were|shows?)\b)"
    rf"|(?:{_TEXT}|{SOURCE}|citations?|notes?|conclusion|in short|to summari[sz]e)\W*$"
)
NEGATING = re.compile(
    r"(?i)\b(?:not|no|never|false|untrue|myths?|wrong|avoid|except)\b|n['\u2019]t"
)
# A lead-in which says that each item under it is false.
DENYING = re.compile(
    r"(?i)(?:(?:all of )?(?:the following|these|common) )?"
    r"(?:(?:statements|claims|rumou?rs|beliefs) )?"
    r"(?:(?:are|were|is) (?:all )?)?(?:false|untrue|not true|incorrect|wrong|myths?)"
    r"(?: statements| claims)?\W*$"
)
DENIAL = "It is not true that"
SOURCES_HEADING = re.compile(rf"(?i)(?:{SOURCE}|citations?|bibliography|further reading)\W*$")
COURTESY = re.compile(
    r"(?i)\W*(?:(?:sure|certainly|of course|absolutely|okay|ok|hello|hi|hi there|good luck|enjoy"
    r"|(?:that(?:'s| is) an? )?(?:great|good|excellent) question|best regards|cheers"
    r"|you(?:'re| are) welcome|have an? \w+ (?:day|trip|time)|have fun|happy \w+ing|no problem"
    r"|safe travels|take care|all the best|kind regards|got it|understood|alright|here you go"
    r"|enjoy (?:your|the) \w+|good luck with .{1,40})\W*$"
    rf"|(?:(?:okay|ok|sure|alright|great)\W+)?(?:{_AT_WORK})[^,;:\d]{{0,50}}$"
    r"|(?:please )?(?:let me know|feel free to|do(?: not|n't) hesitate)\b"
    r"|(?:i )?hope (?:this|that|it|these|you)\b|thanks?(?: you)?(?: for\b|\W*$)"
    r"|i can help(?: you)?(?: with that)?\W*$"
    r"|(?:i(?:'m| am|'d be| would be) )?(?:happy|glad) to (?:help|assist|answer)"
    r"|if you (?:have|need|want|would like)\b.*\b(?:let me know|feel free|just ask|ask me))"
)
_SILENT = r"(?:provide|contain|mention|specify|say|state|include|give|offer|discuss|address|cover)"
NO_ANSWER = re.compile(
    rf"(?i)^\W*(?:(?:i(?:'m| am) )?(?:sorry|unable to answer)|i apologi[sz]e)\b"
    r"|\b(?:i(?:'m| am) (?:unable|not able) to|i (?:cannot|can't|do not|don't|could not|couldn't))"
    r" (?:answer|provide|give|determine|find|say|know|tell|have|confirm)"
    r"|\bit is (?:unable|impossible|not possible|difficult) to (?:answer|provide|determine|say)"
    rf"|^{_TEXT} (?:do|does|did)(?: not|n't) (?:\w+ly )?{_SILENT}|^none of {_TEXT}"
    r"|^there (?:is|was) no (?:\w+ )?(?:information|mention)\b.* (?:the|this|your) question"
    rf"|\b(?:no (?:\w+ )?(?:mention|information)"
    r"|not (?:\w+ly )?(?:mentioned|provided|specified|stated))"
    rf"\b.* in {_TEXT}"
)
FINITE = re.compile(
    r"(?i)\b(?:is|are|was|were|has|have|had|do|does|did|will|would|can|cannot|could|may|must"
    r"|should|won|lost|made|took|rose|fell|costs|includes)\b|n't\b|(?<= )(?-i:[a-z]{3,}ed) "
)
ASKING = re.compile(r"(?i)\W*(?:how|what|why|when|where|who|which)\b")
