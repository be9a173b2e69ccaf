"""SQL that turns the text of cells into values, and the choice between spellings that could mean two things.

Each macro gives NULL for text that it cannot read, so a cell that is filled but has no value is a bad cell.
"""

from dataclasses import dataclass

from relmine.tables.spec import ColumnType, TableSpec

# What tools write for a missing number or date. In a column of text, `NA` may be Namibia.
_MISSING = ("na", "n/a", "nan", "nat", "null", "none", "-", "\u2013", "\u2014", "?")

# The minus sign and the full-width forms, each above its plain one.
_NARROW = "-0123456789.,+-"
_WIDE = "\u2212" + "".join(chr(ord(character) + 0xFEE0) for character in _NARROW[1:])

# What Python's `strip` removes.
_BLANK = r"[\t-\r\x1c-\x1f\x85\pZ]"

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%A %B %d %Y", "%a %d %b %Y")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _formats(*days: str) -> str:
    return "[" + ", ".join(literal(day + clock) for day in days for clock in _CLOCKS) + "]"


MACROS = rf"""
-- Without currency signs, in ASCII, and with the accountants' (5) and 5- as a plain minus.
CREATE MACRO bare_number(cell) AS regexp_replace(regexp_replace(translate(cell, '{_WIDE}', '{_NARROW}'),
    '^([+(-]?)\pZ*\p{{Sc}}\pZ*|\pZ*\p{{Sc}}$', '\1', 'g'), '^\((.*)\)$|^(.*\d)-$', '-\1\2');
CREATE MACRO grouping_mark(comma) AS '[' || comma || '\pZ''\x{{2019}}]';
-- The number as SQL spells it, given the marks for decimals and for thousands. Empty if it is none.
CREATE MACRO plain_number(cell, point, comma) AS replace(regexp_replace(regexp_extract(bare_number(cell),
    '^[+-]?(\d*|[1-9]\d{{0,2}}(' || grouping_mark(comma) || '\d{{3}})+|[1-9]\d?([' || comma || ']\d\d)+['
    || comma || ']\d{{3}})([' || point || ']\d*)?([eE][+-]?\d+)?$'),
    grouping_mark(comma), '', 'g'), point, '.');
CREATE MACRO finite(number) AS CASE WHEN isfinite(number) THEN number END;
CREATE MACRO as_number(cell, point, comma) AS CASE
    WHEN regexp_full_match(cell, '-?\d{{1,99}}([' || point || ']\d+)?') THEN replace(cell, point, '.')::DOUBLE
    ELSE finite(TRY_CAST(plain_number(cell, point, comma) AS DOUBLE)) END;
-- A spreadsheet shows a long id as 1.23457E+11, and has lost its last digits.
CREATE MACRO as_integer(cell, point, comma) AS CASE
    WHEN regexp_full_match(cell, '-?\d+') THEN TRY_CAST(cell AS BIGINT)
    WHEN TRY_CAST(plain_number(cell, point, comma) AS DOUBLE) % 1 = 0
        AND NOT regexp_matches(cell, 'E\+(1[1-9]|[2-9]\d)')
    THEN TRY_CAST(plain_number(cell, point, comma) AS BIGINT) END;
-- Text that looks the same is the same, so that keys match.
CREATE MACRO as_text(cell) AS CASE WHEN regexp_matches(cell, '[^ -~]')
    THEN nullif(nfc_normalize(replace(replace(regexp_replace(cell, '^{_BLANK}+|{_BLANK}+$', '', 'g'),
        chr(160), ' '), chr(13) || chr(10), chr(10))), '') ELSE cell END;

CREATE MACRO as_boolean(cell) AS CASE
    WHEN lower(cell) IN ('true', 't', 'yes', 'y', '1', 'wahr', 'vrai', 'verdadero') THEN true
    WHEN lower(cell) IN ('false', 'f', 'no', 'n', '0', 'falsch', 'faux', 'falso') THEN false
    WHEN TRY_CAST(cell AS DOUBLE) IN (0, 1) THEN TRY_CAST(cell AS DOUBLE) = 1 END;

-- Every mark between the parts of the day as one space.
CREATE MACRO spaced_day(cell) AS regexp_replace(regexp_replace(cell,
    '^(\w+?)(?:st|nd|rd|th)?[-/., ]+(\w+?)(?:st|nd|rd|th)?[-/., ]+(\w+)[.,]?', '\1 \2 \3'),
    '[,\pZ]+', ' ', 'g');
CREATE MACRO as_datetime(cell, day_formats) AS CASE
    WHEN regexp_full_match(cell, '\d{{4}}-\d\d-\d\d([ T]\d\d:\d\d:\d\d)?') THEN TRY_CAST(cell AS TIMESTAMP)
    -- A year or a month counts as its last day, so that nothing is known earlier than it could be.
    WHEN regexp_full_match(cell, '[12]\d{{3}}') THEN TRY_CAST(cell || '-12-31' AS TIMESTAMP)
    WHEN regexp_full_match(cell, '\d{{4}}[-/]\d\d?|\d\d?/\d{{4}}|\pL+[- ]\d{{4}}')
    THEN last_day(try_strptime(regexp_replace(cell, '[-/]', ' '), ['%Y %m', '%m %Y', '%b %Y', '%B %Y']))
    WHEN regexp_full_match(cell, '[12]\d{{7}}') THEN try_strptime(cell, '%Y%m%d')
    -- A spreadsheet's count of days, for 1982 to 2064. A lower one may count from 1970 instead.
    WHEN regexp_full_match(cell, '[345]\d{{4}}([.,]\d+)?')
    THEN TIMESTAMP '1899-12-30' + to_seconds(round(TRY_CAST(replace(cell, ',', '.') AS DOUBLE) * 86400))
    WHEN regexp_matches(cell, '^\d{{4}}[-/.]\d\d?[-/.]\d') THEN coalesce(
        TRY_CAST(regexp_replace(cell, '^(\d+)[/.](\d+)[/.]', '\1-\2-') AS TIMESTAMPTZ)::TIMESTAMP,
        try_strptime(spaced_day(cell), {_formats("%Y %m %d")}))
    WHEN regexp_matches(cell, '^\d\d?[-/.] ?\d') THEN try_strptime(spaced_day(cell), day_formats)
    WHEN regexp_matches(cell, '\pL') THEN try_strptime(spaced_day(cell), {_formats(*_NAMED_MONTHS)}) END;
-- A year of two digits is read as the first century, and refused here.
CREATE MACRO in_range(moment) AS CASE WHEN year(moment) BETWEEN 100 AND 9999 THEN moment END;
"""


def cell_text(column: str, kind: ColumnType, spec: TableSpec) -> str:
    """The stripped text of a cell, or NULL if it is missing."""
    missing = f"{column} IN ({', '.join(map(literal, ['', *spec.null]))})"
    if kind != "text":
        missing += f" OR lower({column}) IN ({', '.join(map(literal, _MISSING))})"
    return f"CASE WHEN {missing} THEN NULL ELSE {column} END"


def spelling_setting(kind: ColumnType, spec: TableSpec) -> str | None:
    """The mapping's setting that would decide how a column is read, if there is a choice left."""
    if kind in ("integer", "number") and not spec.decimal:
        return "decimal"
    if kind in ("date", "datetime") and not (spec.date_order or spec.date_format):
        return "date_order"
    return None


SPELLINGS = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}


def cell_value(text: str, kind: ColumnType, spec: TableSpec, spelling: str | None) -> str:
    """`spelling` is one of `SPELLINGS`, for a column whose mapping leaves the choice open."""
    if kind == "text":
        return f"as_text({text})"
    if kind == "boolean":
        return f"as_boolean({text})"
    if kind in ("integer", "number"):
        marks = "'.', ','" if (spelling or spec.decimal) == "." else "',', '.'"
        return f"as_{kind}({text}, {marks})"
    if spec.date_format:
        moment = f"in_range(try_strptime({text}, {literal(spec.date_format)})::TIMESTAMP)"
    else:
        day = "%d %m %Y" if (spelling or spec.date_order) == "dmy" else "%m %d %Y"
        moment = f"in_range(as_datetime({text}, {_formats(day)}))"
    return f"{moment}::DATE" if kind == "date" else moment


@dataclass(frozen=True)
class Evidence:
    """What the cells of one column say about its two possible spellings."""

    kind: ColumnType
    setting: str
    # How many cells can be read only the first way, and only the second.
    only: tuple[int, int]
    # A cell that both ways read, to different values.
    doubtful: str | None

    @property
    def shown(self) -> str | None:
        return SPELLINGS[self.setting][self.only[1] > self.only[0]] if any(self.only) else None


def evidence_sql(text: str, kind: ColumnType, setting: str, spec: TableSpec, limit: int | None) -> str:
    """Looks at `limit` of the cells that the setting could matter to."""
    # Whole numbers are tried as any number. Else 9.883 would show that the point marks thousands.
    tried: ColumnType = "number" if kind == "integer" else kind
    first, second = (cell_value("cell", tried, spec, spelling) for spelling in SPELLINGS[setting])
    matters = "[.,]" if setting == "decimal" else r"^\d\d?[-/.]"
    return f"""
        SELECT count(*) FILTER (first IS NOT NULL AND second IS NULL),
               count(*) FILTER (first IS NULL AND second IS NOT NULL), min(cell) FILTER (first <> second),
               count(*)
        FROM (SELECT cell, {first} AS first, {second} AS second
              FROM (SELECT {text} AS cell FROM _raw WHERE regexp_matches(cell, '{matters}')
                    LIMIT {limit or "NULL"}))
    """


def choose_spelling(column: Evidence, table: list[Evidence], separator: str) -> str | None:
    """By the column's own cells, else by the other columns, else by custom. None if it is in doubt."""
    if column.shown or column.doubtful is None:
        return column.shown or SPELLINGS[column.setting][0]
    others = {other.shown for other in table if other.setting == column.setting and other.shown}
    if len(others) == 1:
        return others.pop()
    if column.setting == "date_order":
        return "dmy" if "." in column.doubtful[:3] else None
    # Spreadsheets separate cells with semicolons where the comma marks decimals.
    if "." in column.doubtful:
        return "." if separator != ";" else "," if column.kind == "integer" else None
    return "." if column.kind == "integer" else None
