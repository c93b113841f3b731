"""The titles of columns, and which of them name a usual demographic."""

import re
import unicodedata
from functools import cache

_USUAL = {
    "gender": "gender|sex|sexe|sexo|sesso|genero|genre|geschlecht|geslacht|kon|plec"
    "|пол|性別|性别|성별",
    "age": "age|alter|altersgruppe|edad|eta|idade|leeftijd|alder|wiek|tranchedage"
    "|(rango|grupo)deedad"
    "|fasciadeta|faixaetaria|возраст|年齢層?|年代|年龄段?|나이|연령대?",
    "income": "income|salary|(haushalts|jahres)?einkommen|revenus?|ingresos?|renta|reddito|renda"
    "|rendimento|inkomen|inkomst|dochod|доход|(世帯)?年収|年?收入|연?소득",
    "marital status": "marital|married|civil|marriage|familienstand|etatcivil"
    "|situation(familiale|matrimoniale)|estadocivil|statocivile|burgerlijkestaat|civilstand"
    "|stancywilny|семеиноеположение|婚姻(状況|状况)?|未既婚|결혼여부|혼인상태",
    "children": "children|child|kids?|teens?|dependents|kinder(zahl)?|enfants|hijos"
    "|figli|filhos|kinderen|barn|dzieci|дети|子供(の?数|の有無)?|子女数?|자녀(수|유무)?",
    "household size": "(household|hh|family)(size|members|comp|composition)|haushaltsgrosse"
    "|tailledu(foyer|menage)|tamanodelhogar|nucleofamiliare|gezinsgrootte|世帯人数|家庭人数"
    "|가구원수",
    "education": "education|(aus|schul)?bildung(sabschluss)?|niveleducativo"
    "|niveaudetudes|educacion|estudios|istruzione"
    "|titolodistudio|escolaridade|opleiding|utbildning|wyksztalcenie|образование|学歴|学历|학력",
    "occupation": "occupation|profession|job(title)?|employment|beruf|metier|ocupacion|profesion"
    "|professione|occupazione|profissao|beroep|yrke|zawod|профессия|職業|职业|직업",
    "life stage": "lifestage|lebensphase|etapadevida|levensfase|ライフステージ|生命阶段|생애주기",
    "home ownership": "(home|house)owner(ship)?|owns?(home|house)|housingtenure|wohneigentum"
    "|proprietaire|viviendapropia|huiseigenaar|持ち家|住房|주택소유",
}
_BEFORE = (
    "(customer|cust|client|member|household|hh|annual|yearly|monthly|estimated|total|highest"
    "|has|is|(number|num|no|level|presence)(of)?|anzahl|aantal|nombred|numero(de|di)?|nivelde)*"
)
_AFTER = (
    "(desc|description|group|band|range|bracket|level|category|class|status|type|count|flag"
    "|(at)?home|(in)?years|yrs|identity|annuels?|anual(es)?|annuo|mensuel|mensual(es)?)*"
)
CODED = "(cd|code)"
_BIRTH = (
    ".*(birth|geburt|naissance|nacimiento|nascita|nascimento|geboorte|生年|出生|생년).*|dob|yob"
    "|born|jahrgang"
)


def plain(title: str) -> str:
    """A column's title less its letter case, accents, spaces, punctuation and unit."""
    title = re.sub(r"(?<=\S)\s*[(\[].*[)\]]", "", title).replace("#", "no")
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title.casefold()))
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", letters))


@cache
def kind_of(title: str) -> str | None:
    """The usual demographic that a title names, if any.

    >>> [kind_of(title) for title in ("Annual Income ($)", "AGE_DESC", "Religion")]
    ['income', 'age', None]
    """
    name = plain(title)
    for kind, pattern in _USUAL.items():
        if re.fullmatch(f"{_BEFORE}({pattern}){_AFTER}{CODED}?", name):
            return kind
    return None


def names_birth(title: str) -> bool:
    """Whether a title speaks of birth. Its values may still be places or months."""
    return bool(re.fullmatch(_BIRTH, plain(title)))
