"""The words, in several languages, with which people say what a call gives."""

# ruff: noqa: RUF001 (Cyrillic and full-width characters are meant)

import re


def _pattern(text: str) -> re.Pattern[str]:
    # A sentence may be wrapped at any space.
    return re.compile(text.replace(" ", r"(?:\s{1,40}+)"), re.I)


ARROW = r"(?:-{1,3}>|={1,3}>|~>|\|->|[→⇒➞➔➜➝⟶⟹↦➡]\ufe0f?|[–—]>|-&gt;|=&gt;|===?|=|≈|~=)"
_GAP = r"[`*\t\x20]{0,80}+(?:\n[\t\x20]{0,80}+)?"
_FOREIGN_MODAL = (
    r"(?:deber[ií]a|debe|deveria|deve|devrait|doit|dovrebbe|sollte|soll|muss|moet|powinn[ao]"
    r"|powinien|должн[ао]|должен)\b|应该|应当|应|應該"
)
_FOREIGN_BARE_VERB = (
    r"(?:devolver|retornar|regresar|dar|ser|renvoyer|retourner|donner|restituire|zwracać|zwrócić"
    r"|возвращать|вернуть)\b"
)
_FOREIGN_VERB = (
    r"(?:devuelve|devolve|retorna|regresa|da|dá|renvoie|retourne|donne|restituisce|ergibt|liefert"
    r"|gibt|geeft|levert|zwraca|возвращает|вернёт|вернет|даёт)\b|返回|得到|输出|的结果[是为]|は|[은는]"
)
_FOREIGN_RAISE = (
    r"(?:lanzar?|lançar?|levantar?|lève|lever|wirft|löst|solleva|выбрасыва(?:ет|ть)"
    r"|вызыва(?:ет|ть))\b|抛出"
)
_FOREIGN = (
    rf"(?<![a-zа-я])(?:{_FOREIGN_MODAL}|{_FOREIGN_BARE_VERB}|{_FOREIGN_VERB}|{_FOREIGN_RAISE})"
)
_MODAL = (
    r"(?:should|must|shall|ought to|(?:has|needs?) to|(?:is |was )?(?:supposed|expected|meant) to"
    rf"|to)\b|{_FOREIGN_MODAL}"
)
_ADVERBS = (
    r"(?:(?:still|also|now|just|simply|always|then|instead|really|only|correctly|both|all"
    r"|silently) ){0,2}"
)
_BARE_VERB = (
    r"(?:return|give(?: back)?|yield|produce|output|be(?: equal to)?|equal|become|evaluate to"
    rf"|result in|come out as|have (?:returned|been|given)|stay|remain)\b|{_FOREIGN_BARE_VERB}"
)
_VERB = (
    r"(?:return(?:s|ed|ing)|gives(?: back| me| us)?|gave(?: me)?|yields|produce[sd]|outputs|equals"
    r"|becomes|evaluates to|results in|is(?: equal to| returning)?|are(?: both| all)?|was"
    rf"|(?:(?:and )?(?:I|we|you) |and )?(?:got|get))\b|{_FOREIGN_VERB}"
)
WEAK_VERBS = ("is", "are", "was", "da", "は", "은", "는")  # also start a sentence with no result
_RAISE = (
    r"(?:rais(?:es?|ed|ing)|throws?|threw|(?:fail|crash|error|die|blow)(?:e?s|ed)?(?: up| out)?"
    rf" with)\b|{_FOREIGN_RAISE}"
)
_NOW = r"(?:currently|actually|wrongly|incorrectly|erroneously|today|actualmente|aktuell|目前)"

# Between a call and its result.
LEAD = _pattern(
    rf"{_GAP}(?P<comment>(?:#|//){_GAP})?(?:(?!:raises|:return)[,:(，—–]{_GAP}|- )?"
    rf"(?:(?:which|it|that|this|both|all|each) )?(?P<arrow>{ARROW}{_GAP})?"
    rf"(?:the (?:output|result|answer|function) )?(?P<now>{_NOW} ?)?"
    rf"(?:(?P<modal>{_MODAL})\s{{0,40}}+|(?:will|would) )?(?P<adverbs>{_ADVERBS})"
    rf"(?P<not>(?:not|never) )?(?:(?P<raise>{_RAISE})|(?P<verb>{_VERB})|(?P<bare>{_BARE_VERB})"
    r"|(?P<label>expect(?:ed|s)?|wanted|output|result)\b)?"
    r":?[\t\x20]{0,80}+(?:\n[\t\x20]{0,80}+(?![-*]\s))?"
)
FILLER = _pattern(
    r"(?:(?P<about>about|approximately|approx\.?|roughly|around|close to|~) ?|exactly |just "
    r"|the (?:string|list|tuple|value|number|integer|float|set|dict(?:ionary)?) (?=[`\"'\[({\d])"
    r"|[✅✔✓❌✗]\ufe0f? (?=`?(?:True|False)))?"
)
COMPLAINT = _pattern(
    rf"{_GAP}(?:{_NOW} )?(?:crash|fail|hang|break|blow|error|loop|never"
    r"|is (?:wrong|broken|incorrect|off)|(?:does|should|must)(?:n't| not))"
)

# A result in words.
EXCEPTION = re.compile(
    r"(?:(?:an?|the|une?|um|eine?n?)\s)?[`*]{0,3}((?:\w{1,60}\.){0,5}[A-Z][A-Za-z\d_]*+)[`*]{0,3}"
)
ANY_ERROR = _pattern(r"an? (?:error|exception)\b(?! (?:if|when|for|unless))")
FAILING = re.compile(r"(?:fail|error(?: out)?|raise|throw)(?=[.,;]|\s*$)", re.M)
EMPTY = _pattern(r"(?:an? |the )?empty (list|string|dict(?:ionary)?|tuple|set)\b")

# After a result.
CONDITION = _pattern(
    r"[`*,]{0,3} (?:if|when(?! it should)|whenever|unless|for(?! example| instance| me\b| now)|or"
    r"|only|otherwise|on|in case|with|si|wenn|falls|cuando|quando|oder|ou|times|plus|minus"
    r"|followed by)\b"
)
UNFINISHED = _pattern(
    r"[`*,]{0,3} (?:respectively|\(?in (?:any|some) order|(?:[-=]>|→)"
    r"|and `?(?:-?\d+(?:\.\d+)?+|\"[^\"]*\"|'[^']*'|True|False|None)`?(?:[.,;]|$| respectively))"
)
AS_TEXT = _pattern(r"[`*,]{0,3} \(?(?:but )?as (?:an? )?(?:str|text)")
NUMBER_END = _pattern(
    r"\*{0,2}(?:[\t\x20]{0,80}+(?:\n|\Z|[#;)|`—–✓-✗✅❌\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]|//)"
    r"|[.,:!?](?![\w.])| \(| -{1,2} (?!\d)| <-| (?:and|but|because|since|as|so|while|whereas"
    r"|instead|rather|not|which|when it|too|here|now|today|again|currently|e\.g|i\.e|y|e|et|und"
    r"|mais|pero|aber|statt|anstatt|en|au lieu|zurück\w*|ergeben|liefern|sein|op|и|а|но)\b)"
)
_REMARK = r"[`*,#(<←—–\-\t\x20]{1,20}+(?:(?:which|this|that) is )?"
IS_WRONG = _pattern(
    rf"{_REMARK}(?:(?:wrong|incorrect|bug|actual|current(?:ly)?|now|today|at the moment)\b"
    r"(?=[\t\x20]{0,9}(?:[^\w\s]|\n|\Z|but|and))|(?P<sign>[❌✗✘]))"
)
IS_RIGHT = _pattern(
    rf"{_REMARK}(?:(?:right|correct|expected|ok|fine|good|desired|wanted)\b"
    r"(?=[\t\x20]{0,9}(?:[).!]|\n|\Z))|[✅✓✔])"
    r"|[^.\n]{0,30}\b(?:as expected|is (?:fine|right|correct)|correctly|as it should)"
)
CORRECTION = _pattern(
    r"[`*.,;:!)\s#—–，。(<←❌-]{0,40}+"
    r"(?:(?:(?:which|that|this) is )?(?:wrong|incorrect)[.,;:!)\s]{1,9})?"
    r"(?:(?:but|and|when|whereas|while|however,?|(?:al)?though|where|pero|mais|aber|mas|но|а) "
    r"|但是?)?(?:(?P<instead>instead of|rather than|(?:an)?statt|en (?:vez|lugar) de|au lieu de"
    r"|em vez de|вместо) |(?P<not>not) "
    r"|(?:(?:I|we)(?:'d| would| was| am|'m)? )?(?:expect(?:ed|ing)?|want(?:ed)?|need|erwartet"
    r"|esperaba)\b(?: (?:it|output|result|value))?(?: to (?:get|see))?"
    r"|the (?:correct|right|expected) (?:answer|result|value|output) (?:is|would be)"
    r"|(?:(?:I think )?(?:it|this|that|es|il|elle|the (?:result|answer|output)) )?"
    rf"(?=(?:really )?(?!to\b)(?:{_MODAL})))(?:the expected )?"
)

# Anywhere in an example's sentence.
FOREIGN_VERB = _pattern(_FOREIGN)
HARMLESS = _pattern(  # "for example", "and", "an", and the ends of verbs
    r"を返(?:します|す(?:べき|はず)?|して(?:ほしい|ください)|し(?=[、,]))|[にと]な(?:ります|る)|です"
    r"|例えば|たとえば|예를 들(?:어|면)"
    r"|[을를]? ?(?:반환|리턴)(?:합니다|한다|하고|해야 (?:합니다|한다))"
    r"|입니다|例如|比如|示例|调用|和|而|[例예](?=[:：])"
    rf"|{_FOREIGN}|\b(?:(?:por|par|per|ad|zum|na) )?(?:e[jx]empl[oe]s?|esempio?|beispiele?"
    r"|(?:bij)?voorbeeld|przykład|(?:на)?пример|así|assim|ainsi|also|dus|y|e|et|und|en|i|и|а|a|oraz"
    r"|mientras que|tandis que|una?|une|uma?|eine?n?|een|zurück(?:geben)?|ergeben|liefern|sein"
    r"|werfen|aus(?:lösen)?|op|terug(?:geven)?|opleveren|zijn|geven)\b"
)
ENGLISH = _pattern(
    r"\b(?:the|an|and|or|but|not|for|of|to|on|at|by|with(?:out)?|from|as|if|it|its|is|are|be|has"
    r"|have|that|this|these|which|when|while|whereas|since|because|I(?-i:(?<=I))|we|you|should|must"
    r"|both|all|too|then|like|instead|rather|please|[a-z]{2,}(?:ing|ed|ly)|returns?|gives?|raises?)\b"
)
FOREIGN_WRONG = _pattern(
    r"\b(?:nicht|falsch|fehler(?:haft)?|incorre[ct]t?[oa]|errado|erróneo|mal|não|pas|faux|erroné"
    r"|sbagliato|errato|niet|fout|onjuist|nie|źle|błędnie|не|неверно|неправильно|ошибка)\b"
    r"(?!\s+[^\W\d]+\s*[):])|错|不对|不正确|間違|誤り|ではな|잘못|틀|아[니닙]"
)
DENIAL = _pattern(
    r"\b(?:(?:not|n't) (?:\w+ ){0,2}(?:true|right|correct|case|mean|think|want|expect)"
    r"|(?:wrong|false|odd|strange|bug|problem|mistake)(?: is)? that)(?: that)?[\s`]*\Z"
    r"|n't (?:think|want|expect)(?: that)?[\s`]*\Z"
)
JUDGEMENT = _pattern(
    r"[*,(\s]{0,9}(?:(?:and|but) )?(?:which|that|this)(?: is| seems| looks|'s) "
    r"(?:an? (?:bug|mistake|error|problem)|(?!(?:the|an?|its|what|how|why|because|right|correct"
    r"|fine|ok|good|expected)\b)(?:not\b|(?:\w+ly |just )?[a-z]+\W*\Z))"
)

# Before a call, in its sentence.
OBSERVING = re.compile(
    r"\b(?:currently|right now|at the moment|at present|today|as it stands|used to|actual(?:ly)?"
    r"|got|actualmente|actuellement|aktuell|derzeit|сейчас)\b|目前|现在|現在"
    r"|\b(?:my|the|our) (?:current|old) (?:attempt|code|version|implementation)"
    r"|\b(?:before|now|old|was|current|wrong|bad)\**:",
    re.I,
)
WANTING = re.compile(
    r"\b(?:so that|such that|should|expect(?:ed)?|want(?:ed)?|would like|'d like|make|ensure"
    r"|after (?:the|this) (?:fix|change)|keep|still|desired|ideally)\b"
    r"|\b(?:after|new|better|correct|right|good)\**:",
    re.I,
)

# In a heading, a lead-in or a column's title.
EXAMPLES_TITLE = re.compile(
    r"example|e\.g\.|for instance|such as|like (?:this|so)|cases|tests?\b|beispiel|ejemplo|exempl"
    r"|esempi|przykład|пример|例|예",
    re.I,
)
# "I expected this to work:" stands above an input, and not above a result.
INPUT_TITLE = re.compile(
    r"(?i)\b(?:to|should|must|be) (?:just |also )?"
    r"(?:work|parsed?|pass|accepted|valid|succeed|run|load)\W*$"
)
WANTED_TITLE = re.compile(
    r"(?<!un)expect|should|desired|want|\bafter\b|correct\b|acceptance|done when|propos|^better"
    r"|^new$|would be (?:nice|better|great)|ideal|(?:'d|would) (?:like|prefer)"
    r"|(?<!not )(?<!n't )work(?:s|ing)|erwartet|esperad|attendu|期望|预期|期待|ожида",
    re.I,
)
OBSERVED_TITLE = re.compile(
    r"actual|current|observed|what happen|\bgot\b|\bI (?:get|see)\b|^before|^old$|today|^now\b"
    r"|right now|tatsächlich|aktuell|obtenu|obtenido|实际|実際|фактич",
    re.I,
)
RESULT_TITLE = re.compile(
    r"output|result|return|gives|answer|^out$|salida|sa[ií]da|ausgabe|ergebnis|sortie|résultat"
    r"|输出|结果|出力|результат",
    re.I,
)

# Before a result that stands apart from its call.
WISH = re.compile(
    r"(?:but )?(?:(?:I|we)(?:'d| would)? (?:expect(?:ed)?|want(?:ed)?|like|prefer)(?: it)?"
    r"(?: to (?:get|see))?|expected|(?:it )?would be \w+ to (?:get|see)"
    r"|(?:(?:it|this|that|the (?:\w+ )?(?:result|output|answer|function|call)) )?(?=should|must))",
    re.I,
)
