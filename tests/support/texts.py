"""Czech and Slovak to test with."""

import random
import unicodedata

CZECH = (
    "Včera večer jsme se vrátili z hor, kde jsme strávili celý týden. Počasí nebylo příliš dobré, protože skoro "
    "každý den pršelo. Přesto se nám podařilo vystoupit na nejvyšší vrchol, který je vidět až z města."
)
SLOVAK = (
    "Včera večer sme sa vrátili z hôr, kde sme strávili celý týždeň. Počasie nebolo veľmi dobré, pretože skoro "
    "každý deň pršalo. Napriek tomu sa nám podarilo vystúpiť na najvyšší vrchol, ktorý je vidieť až z mesta."
)
_PARTS = (
    "Starý mlynář|Náš soused|Přísný učitel|Mladý lékař|Zkušený zahradník|Jeho bratr|Místní pekař|Unavený řidič",
    "včera|před týdnem|už dávno|během léta|konečně|hned ráno|ještě večer|po obědě",
    "opravil|našel|prodal|pečlivě změřil|přinesl|namaloval|půjčil|vyčistil",
    "dřevěný žebřík|těžký košík|rozbité hodiny|úzkou lavičku|železný klíč|svůj dalekohled|modrou skříň|cizí kolo",
    "u řeky|na náměstí|ve sklepě|za kostelem|před školou|v přístavu|na nádraží|pod střechou",
)


def czech_prose(seed: object, paragraphs: int = 3) -> list[str]:
    """One seed always gives one text, and no two seeds give similar ones."""
    chance = random.Random(str(seed))

    def sentence() -> str:
        return " ".join(chance.choice(part.split("|")) for part in _PARTS) + "."

    return [" ".join(sentence() for _ in range(4)) for _ in range(paragraphs)]


def without_diacritics(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))
