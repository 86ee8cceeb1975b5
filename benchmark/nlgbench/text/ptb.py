"""Penn Treebank tokens as the COCO and E2E scorers get them from Stanford CoreNLP 3.4.1: lower case, no punctuation.

Like that tokeniser, this one takes at each place the rule that matches most, the earliest on a tie. What a rule looks
at after its token counts towards its length.
"""

import re
from collections.abc import Callable, Sequence

from nlgbench.text.words import TokenisedTexts, split

# The soft hyphen, accents, and the vowel signs of Hebrew, Arabic, Thai and India's scripts are parts of words.
_MARKS = "\xad\u02c2-\u036f\u0483-\u0487\u0591-\u05bd\u064b-\u065e\u0900-\u0963\u0981-\u0e3a\u0e47-\u0e4e"
_OTHER_LETTER = re.compile(rf"[^\W\d\x00-\x7f²³¹¼-¾⁰-₟⅐-↏①-➓\U00010000-\U0010ffff]|[{_MARKS}]")
# The rules see every letter outside ASCII as "é".
_LETTER = "[A-Za-zé]"
_ALNUM = r"[A-Za-zé\d]"
_APOSTROPHE = "['’\x92]"
_QUOTE = "['’\x92`‘‛\x91]"
_WORD = rf"{_LETTER}{_ALNUM}*(?:[.!?]{_LETTER}{_ALNUM}*)*"
_CLITIC = rf"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NOT = rf"[nN]{_QUOTE}[tT]"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_PART = rf"(?:[dDoOlL]{_QUOTE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = rf"{_PART}(?:[-_‐‑]{_PART})*"
_HYPHENATED = rf"[A-Za-z0-9][A-Za-z0-9.,]{{0,200}}(?:-(?:{_INITIALS}\.|[A-Za-z0-9]+))+"
_CAPITALS = r"[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+"
_SLASH_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_PATH = r'[^\s"<>|()]+[^\s"<>|.!?(){},-]'
_EYE = r"[-^x=~<>']"

# Abbreviations that may end a sentence, and those that something always follows.
_CLOSING = (
    "(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|ala|ariz|calif|colo|conn|ct|dak|fla"
    "|ga|ind|kans?|ky|md|mich|minn|mo|mont|neb|nev|okla|penn|tenn|va|vt|wisc?|wyo|inc|cos?|corp|pp?t[ye]s?|ltd|plc|rt"
    r"|bancorp|bhd|assn|univ|intl|sys|tel|est|ext|sq|jr|sr|bros|ed\.d|ph\.d|blvd|rd|esq|etc|al|seq|bldg)"
    "|(?=[A-Z])(?i:az|ark|del|ill|la|mass|miss|ore|pa|tex|wash)"
)
_LEADING = (
    "(?i:mrs?|ms|drs?|profs?|sens?|reps?|attys?|lt|col|gen|messrs|govs?|adm|rev|maj|sgt|cpl|pvt|capt|ste?|ave|pres"
    "|lieut|hon|brig|co?mdr|pfc|spc|supts?|det|mt|ft|adj|adv|asst|assoc|ens|insp|mme|mlle|msgr|sfc|vs|alex|wm|jos|cie"
    "|cf|treas|ph|invt|elec|natl|m[ft]g|dept|[a-z])"
)
_OPENERS = (
    "A|About|According|Additionally|After|An|As|At|But|Earlier|He|Her|Here|However|If|In|It|Last|Many|More|Mr\\.|Ms\\."
    "|Now|Once|One|Other|Our|She|Since|So|Some|Such|That|The|Their|Then|There|These|They|This|We|What|When|While|Yet|You"
)
_EXTENSIONS = (
    "bat|bmp|c|class|cgi|cpp|dll|docx?|exe|gif|gz|h|html?|jar|java|jpe?g|mov|mp3|pdf|php|pl|png|ppt|ps|py|sql|tar|txt"
    "|wav|x|xml|zip"
)
_FUSED = "(?i:(can)not|(gon|wan)na|(got)ta|(lem|gim)me)"

# Where a rule has a group, that is the token, and the rest is what must follow it.
_RULES = [
    re.compile(rule)
    for rule in (
        _FUSED,
        r"(?i:('t)(?:is|was))",
        r"""</?[A-Za-z!?][^\s<>"'=/,;()]{0,200}(?:\t[A-Za-z][\w:.-]*(?:=(?:"[^"]*"|'[^']*'))?)*\t?/?>""",
        r"&(?i:amp|lt|gt|quot|apos|nbsp|mdash|ndash|#\d+);",
        rf"({_WORD}){_CLITIC}",
        rf"([A-Za-z]*[A-MO-Za-mo-z]){_NOT}",
        _WORD,
        rf"{_APOSTROPHE}(?i:n{_APOSTROPHE}?|em|cause|till?|[2-9]0s)|(?i:[ldj]|dunkin|somethin|ol){_APOSTROPHE}",
        rf"[A-HJ-XZn]{_QUOTE}{_LETTER}{{2,}}",
        rf"{_LETTER}+[aeiouyAEIOUY]{_QUOTE}[aeiouA-Z]{_LETTER}*",
        rf"(?i:cont'd\.|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l|o{_QUOTE}o)",
        rf"([yY]{_APOSTROPHE}){_LETTER}",
        rf"(?i:https?)://{_PATH}",
        rf"""(?:www\.(?:[^\s"<>|.!?(){{}},]+\.)+[A-Za-z]{{2,4}}"""
        rf"""|(?:[^\s"`'<>|.!?(){{}},-_$]{{1,64}}\.){{1,9}}(?i:com|net|org|edu))(?:/{_PATH})?""",
        r'<?[A-Za-z0-9][^\s"<>|(){}]{0,64}@(?:[^\s"<>|(){}.]+\.)*[^\s"<>|(){}.]+>?',
        rf"@[A-Za-z_][A-Za-z_0-9]*|#{_LETTER}+",
        rf"({_CLITIC}|{_NOT})[^A-Za-z]",
        r"(')[A-Za-z]\S",
        r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}",
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)",
        r"(?:\d{1,4}[-\t\xa0])?\d{1,4}(?:\\?/|⁄)\d{1,4}",
        r"(?i:-[lr][rcs]b-|pro-|anti-|c\+\+|[cf]#)",
        rf"{_SLASH_PART}(?:\\?/{_SLASH_PART}){{1,2}}",
        r"[A-Z]*\$",
        rf"([A-Za-z])\.\s(?:{_OPENERS})\s",
        rf"((?:{_CLOSING})\.)[\s\S]{{0,2}}",
        rf"(?:{_INITIALS}|{_LEADING})\.",
        r"((?i:ca|figs?|prop|nos?|art|pp|op)\.)\s?\d",
        rf"({_APOSTROPHE}\d\d)\s",
        rf"((?:{_WORD}|{_HYPHENATED}|{_COMPOUND}|{_CAPITALS})\.)[,;:]",
        r"(?:\(\d{2,3}\)[\t\xa0]?|\+{0,2}(?:\d{2,4}[-\t\xa0])?\d{2,4}[-\t\xa0])\d{3,4}[-\t\xa0]?\d{3,5}",
        rf"({_ALNUM}+(?:\.{_ALNUM}+){{0,9}}\.(?i:{_EXTENSIONS}))[\s.?!,]",
        r"([<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])[^A-Za-z0-9]",
        rf"{_EYE}_{_EYE}|\({_EYE}[_.]?{_EYE}\)|\([\^x=~<>']-[\^x=~<>'`]\)",
        r"-+|\.{3,}|@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+|<<|>>|''|[`‘’“”«»‹›‛„‚]{1,2}",
        _HYPHENATED,
        _COMPOUND,
        _CAPITALS,
        _CLITIC,
        r"[\s\S]",
    )
]

# Most words are letters, perhaps with a stop that is dropped anyway.
_PLAIN = re.compile(rf"(?!{_FUSED})([A-Za-z]+)[,;:!?]?|(?!{_FUSED}|(?:{_CLOSING}|{_LEADING})\.)([A-Za-z]+)\.")
# The few spaces that a rule looks across become tabs, which keeps both sides in one word.
_JOINTS = re.compile(r"[.)0-9] (?:(?=[0-9])|(?<=\b[A-Za-z]\. )(?=[A-Z]))|<[/A-Za-z][^<>]{0,200}>")

_BRACKETS = str.maketrans({"(": "-lrb-", ")": "-rrb-"})
_QUOTES = str.maketrans(
    dict.fromkeys("’›\x92", "'") | dict.fromkeys("‘‹‛\x91", "`") | dict.fromkeys("“«", "``") | dict.fromkeys("”»", "''")
)
_RENAMED = {
    **{"[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-", "&lt;": "<", "&gt;": ">"},
    **{"£": "#", "€": "$", "¤": "$", "¢": "cents", "¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"},
}
_DROPPED = re.compile(
    r"""''?|``?|[".?!,:;…–—―‐‑\x85\x93-\x97]|-{1,4}|\.{3,}|&(?:quot|apos|nbsp|[mn]dash);"""
    r"|[\x00-\x20\x7f-\xa0\u2000-\u2012\u2024-\u202f\u203c\u203d\u2045-\u206f\u20a0-\u20ff\u215f-\u218f"
    r"\u2de0-\u3000\u3003-\u303f\u3200-\u33ff\ud800-\uf8ff\ufe00-\ufe6f\ufeff\uffe2-\uffe4\uffe7-\U0010ffff]"
)


def ptb(texts: Sequence[str], lower: bool = True) -> TokenisedTexts:
    spaced = (text if text.isprintable() and "  " not in text else " ".join(text.split()) for text in texts)
    joined = (_JOINTS.sub(lambda joint: joint[0].replace(" ", "\t"), text) for text in spaced)
    case = str.lower if lower else str
    return split(joined).rewritten(lambda words: (_tokens(word, case) for word in words))


def _tokens(word: str, case: Callable[[str], str]) -> str:
    if plain := _PLAIN.fullmatch(word):
        return case(plain[plain.lastindex or 0])
    tokens, at, shape = [], 0, _OTHER_LETTER.sub("é", word) + " "
    while at < len(word):
        best = max(filter(None, [rule.match(shape, at) for rule in _RULES]), key=re.Match.end)
        start, at = best.span(best.lastindex or 0)
        tokens.append(_spelling(case(word[start:at])))
    return " ".join(token for token in tokens if not _DROPPED.fullmatch(token))


def _spelling(token: str) -> str:
    token = token.replace("\t", "\xa0").replace("\xad", "").replace("&amp;", "&").translate(_BRACKETS)
    if re.fullmatch(rf"{_CLITIC}|{_NOT}|\W+", token):
        token = token.translate(_QUOTES)
    return _RENAMED.get(token, token)
