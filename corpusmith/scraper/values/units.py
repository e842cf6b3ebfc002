"""The spellings of currencies and units, each with its normal form."""

from functools import cache

from corpusmith.scraper.values.formats import ValueType

# A spelling with a capital letter, or of one letter, counts only in that case: `Ft` is money, and `5G` no weight.
_SPELLINGS = {
    ValueType.PRICE: {
        "CZK": "Kč|kč|Kc|czk|korun",
        "EUR": "€|eur|euro|euros|eura",
        "PLN": "zł|Zł|zl|pln|złotych",
        "HUF": "Ft|forint",
        "GBP": "£",
        "USD": "US$|US $|usd",
        "CAD": "CA$",
        "AUD": "A$|AU$|AU $",
        "NZD": "NZ$",
        "HKD": "HK$",
        "BRL": "R$",
        "CHF": "SFr.",
        "BGN": "лв|лв.",
        "UAH": "₴|грн|грн.",
        "RUB": "₽",
        "INR": "₹",
        "JPY": "円",
        "KRW": "₩",
        "ILS": "₪",
        "TRY": "₺|TL",
        "THB": "฿",
        "VND": "₫",
        "PHP": "₱",
        "kr": "kr|kr.",
        "Rs": "Rs|Rs.",
    },
    ValueType.AREA: {
        "mm²": "mm²|mm2",
        "cm²": "cm²|cm2",
        "m²": "m²|m2|m 2|m ²|m^2|㎡|м²|м2|qm|sqm|sq m|sq. m|mkw|square meters|square metres",
        "km²": "km²|km2|km 2|sq km",
        "ha": "ha|hectare|hectares|hektar|hektary|hektarů|hektárov",
        "ft²": "ft²|ft2|sqft|sq ft|sq. ft|sq.ft|square feet",
        "mi²": "mi²|sq mi|square miles",
        "ac": "acre|acres",
    },
    ValueType.LENGTH: {
        "mm": "mm|мм",
        "cm": "cm|см",
        "m": "m|м|meter|meters|metre|metres|metry|metrů|metrov",
        "km": "km|км|kilometers|kilometres|kilometrů",
        "in": 'in|inch|inches|"|″',
        "ft": "ft|foot|feet",
        "yd": "yd|yard|yards",
        "mi": "mi|mile|miles",
    },
    ValueType.WEIGHT: {
        "mg": "mg",
        "g": "g|г|gram|grams|gramm|gramů",
        "dag": "dag|dkg",
        "kg": "kg|kgs|кг|kilogram|kilograms",
        "t": "t|tun|tuny|tonne|tonnes",
        "oz": "oz|ounce|ounces",
        "lb": "lb|lbs|pound|pounds",
    },
}
# Currency codes that are more often something else: `TOP 10`, `PHP 8`.
_WORDS = {"ALL", "AMD", "BAM", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "PHP", "SOS", "TOP", "TRY", "XXX"}


def unit_of(spelling: str) -> tuple[ValueType, str] | None:
    units = _units()
    return units.get(spelling) or (units.get(spelling.lower()) if len(spelling) > 1 else None)


@cache
def _units() -> dict[str, tuple[ValueType, str]]:
    from price_parser.parser import OTHER_CURRENCY_SYMBOLS, SAFE_CURRENCY_SYMBOLS

    # The library's other signs, such as `Ks` and `KM`, would make prices of pieces and distances.
    codes = {sign for sign in OTHER_CURRENCY_SYMBOLS if len(sign) == 3 and sign.isalpha() and sign.isupper()}
    units = {sign: (ValueType.PRICE, sign) for sign in (*SAFE_CURRENCY_SYMBOLS, *(codes - _WORDS))}
    for type, spellings_by_unit in _SPELLINGS.items():
        for unit, spellings in spellings_by_unit.items():
            units |= dict.fromkeys(spellings.split("|"), (type, unit))
    return units
