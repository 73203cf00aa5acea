"""What to choose from, for whatever a description leaves open."""

from talewright.drawing.looks.look import covers_hips

Options = tuple[str, ...]

BRIGHT = ("red", "yellow", "blue", "purple", "orange", "teal", "pink", "green")
FAIR_SKIN = ("pale", "light", "olive")
LOST_AGAINST = {
    "orange": ("orange", "red", "yellow"),
    "ginger": ("orange", "red", "yellow"),
    "gold": ("orange", "yellow"),
    "yellow": ("orange", "yellow"),
    "green": ("green", "teal"),
    "teal": ("green", "teal"),
    "red": ("red", "orange"),
    "pink": ("pink",),
    "blue": ("blue",),
    "purple": ("purple",),
}
"""The colours of clothes that would not show against a coat of fur."""


def hair_styles(age: str, pronouns: str | None, *, fair: bool) -> Options:
    if age == "baby":
        return ("tuft",)
    if age == "elder":
        return {"she": ("bun", "short curly"), "he": ("balding", "cropped")}.get(
            pronouns or "", ("short curly",)
        )
    if pronouns == "he":
        return ("short", "spiky", "short curly") if fair else ("cropped", "short curly", "short")
    if pronouns != "she":
        return ("short", "curly", "straight", "wavy") if fair else ("afro", "curly", "short curly", "locs")
    if age == "adult":
        return ("long", "wavy", "bun", "straight") if fair else ("afro", "bun", "locs", "wavy")
    return (
        ("pigtails", "ponytail", "long", "straight", "braids")
        if fair
        else ("puffs", "braids", "curly", "pigtails")
    )


def hair_colours(age: str, *, fair: bool) -> Options:
    if age == "elder":
        return ("grey", "white")
    return ("black", "dark brown", "brown", "auburn", "blond", "ginger") if fair else ("black",)


def tops(age: str, pronouns: str | None, covered: bool) -> Options:
    if age == "baby":
        return ("pyjamas",)
    if covered:
        return ("jumper",) if age == "child" else ("robe", "jumper")
    plain = {"child": ("shirt", "shirt", "jumper", "dungarees"), "adult": ("shirt", "jumper")}.get(
        age, ("jumper",)
    )
    return (*plain, "dress", "dress") if pronouns == "she" else plain


def bottoms(age: str, pronouns: str | None, top: str, covered: bool) -> Options:
    if covers_hips(top):
        return ("trousers",) if covered and top == "dress" else ("none",)
    if covered or top == "coat":
        return ("trousers",)
    if pronouns == "she":
        return ("trousers", "skirt")
    return ("trousers", "shorts") if age == "child" else ("trousers",)


def bottom_colours(top_colour: str) -> Options:
    return ("navy", "grey") if top_colour in ("blue", "teal", "purple") else ("navy", "blue")
