"""When a compound noun means its last word: a jam jar is a jar, but a sea horse is no horse."""

import re

_HARMLESS_FIRST = re.compile(
    "baby|mother|father|mama|papa|mummy|mommy|daddy|pet|magic|wooden|plastic|glass|clay|stone|metal|iron|"
    "gold|silver|rubber|kitchen|garden|school|farm|forest|jungle|village|birthday|party|picnic|shopping"
)
_STEADY_LAST = re.compile(
    "tree|bush|seed|leaf|cake|pie|soup|juice|sandwich|basket|box|bag|jar|bottle|bowl|pot|book|hat|shoe|boot|"
    "table|chair|door|window|nest|egg|boat|truck|ball|shop|pond|puddle|cookie|bread|flower|feather"
)
_EXCEPTIONS = re.compile(
    "family tree|(sand|post|mail|letter|voice) box|(tea|bean|sleeping) bag|(eye|fire|meat|cotton|royal) ball|"
    "(time|times|multiplication) table|garden bed|wheel chair|horse shoe|car boot|(gravy|sauce) boat"
)


def plain_head(phrase: str) -> str | None:
    """Return a phrase without its first word, if it then names the same kind of thing."""
    first, _, rest = phrase.partition(" ")
    if not rest or _EXCEPTIONS.fullmatch(phrase):
        return None
    return rest if _HARMLESS_FIRST.fullmatch(first) or _STEADY_LAST.fullmatch(rest.split()[-1]) else None
