import warnings

import pytest

from talewright import StoryWarning
from talewright.files import language
from talewright.files.language import guess_language, warn_if_not_english

FOREIGN = {
    "es": "Había una vez una niña que tenía una cometa roja.",
    "fr": "Le petit renard marche dans la forêt avec sa maman.",
    "de": "Der kleine Fuchs geht mit seiner Mutter in den Wald.",
    "pt": "Era uma vez uma menina que tinha um gato.",
    "it": "C'era una volta una bambina che aveva un gatto.",
    "nl": "Er was eens een meisje met een rode vlieger.",
    "sw": "Siku moja sungura alikuwa na njaa sana.",
    "vi": "Ngày xưa có một cô bé rất thích thả diều.",
    "ko": "민준은 연을 날렸다.",
    "ja": "猫は魚が好きです。",
    "zh": "小猫去河边钓鱼。",
    "hi": "मीना अपने घर गई।",
    "ar": "ذهبت البنت إلى المدرسة.",
    "ru": "Маша пошла в лес.",
    "mr": "मांजर झोपली आहे आणि कुत्रा खेळत आहे.",
    "nb": "Jeg har en katt som er veldig snill og ikke biter.",
    "zu": "Kwasukasukela kwakukhona unogwaja owayehlala ehlathini elikhulu.",
    "uk": "Їжачок пішов у ліс.",
}


@pytest.mark.parametrize("tag", FOREIGN)
def test_another_language_is_named_and_warned_of(tag: str) -> None:
    assert guess_language(FOREIGN[tag]) == tag
    with pytest.warns(StoryWarning, match="only English"):
        warn_if_not_english(FOREIGN[tag])


@pytest.mark.parametrize(
    "text",
    [
        *("", "123", "Kite", "Mia runs.", "Cow. Goat. Hen. Pig.", "La la la! La la la!"),
        "Nguyễn and Zoë share a mango.",
        "Nguyễn Thị Hương runs.",
        "Baa baa black sheep",
        "Moo moo. Baa baa. Oink oink. Woof woof.",
        "a\x00b\x1b\x9b\ufffe",
        "민준 runs.",
        "민준 hugs 서연.",
        "Александра and Владимир",
        "Maria de la Cruz meets Ludwig van der Berg.",
        "Ella met Ben.",
        "Dad met my son on a van.",
        '"Hola, mi amor," said Abuela. "Come in and eat."',
    ],
)
def test_short_english_and_foreign_names_pass_in_silence(text: str) -> None:
    assert guess_language(text) in ("en", "und")
    with warnings.catch_warnings(action="error"):
        warn_if_not_english(text)


@pytest.mark.parametrize("text", ["Mia took her kite to the beach.", "A robot learns to paint"])
def test_plain_english_is_named_without_the_classifier(text: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delattr(language, "_classifier")
    assert guess_language(text) == "en"


@pytest.mark.parametrize(
    ("text", "tag"), [("Кот спит.", "ru"), ("गाय घर गई", "hi"), ("小猫钓鱼 The End 小猫去河边钓鱼", "zh")]
)
def test_a_few_words_get_their_scripts_commonest_language(text: str, tag: str) -> None:
    assert guess_language(text) == tag
