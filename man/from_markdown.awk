# usage: awk -f from_markdown.awk PAGE.md TEMPLATE
# Prints the template, with "@section TITLE" replaced by that section of the page in man's macros,
# and "@flags" by the page's table of settings, as flags.

function inline(text,    link, middle) {
    gsub(/\\/, "\\e", text)
    while (match(text, /\[[^]]+\]\([^)]+\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 2)
        middle = index(link, "](")
        link = substr(link, 1, middle - 1) reference(substr(link, middle + 2))
        text = substr(text, 1, RSTART - 1) link substr(text, RSTART + RLENGTH)
    }
    while (match(text, /`[^`]+`/))
        text = substr(text, 1, RSTART - 1) "\\fB" literal(substr(text, RSTART + 1, RLENGTH - 2)) \
            "\\fR" substr(text, RSTART + RLENGTH)
    return "\\&" text "\n"
}

function reference(target) {
    sub(/#.*/, "", target)
    return target ~ /^[a-z-]+\.md$/ ? " (\\fI" target "\\fR)" : ""
}

# So that it can be pasted into a shell.
function literal(text) {
    gsub(/-/, "\\-", text)
    return text
}

function caption(line,    cells, count) {
    count = split(line, cells, / *\| */)
    return ".TP\n.I \"" cells[2] "\"\n.I \"" cells[count - 1] "\"\n"
}

function row(line,    cells, count, meaning) {
    count = split(line, cells, / *\| */)
    meaning = inline(cells[count - 1])
    if (heading == "Settings") {
        if (cells[3] != "")
            meaning = meaning inline("The default is " cells[3] ".")
        flags = flags ".TP\n" inline("`--" substr(cells[2], 2)) meaning
    }
    return ".TP\n" inline(cells[2]) meaning
}

function add(text) {
    sections[heading] = sections[heading] text
}

FNR == NR {
    if (/^```/) {
        in_code = !in_code
        add(in_code ? ".PP\n.RS 4\n.EX\n" : ".EE\n.RE\n")
    } else if (in_code) {
        add("\\&" literal($0) "\n")
    } else if (sub(/^#+ /, "")) {
        heading = $0
    } else if (/^\|/) {
        if (++table_line == 1)
            add(caption($0))
        else if (table_line > 2)
            add(row($0))
    } else if ($0 == "") {
        table_line = 0
        after_gap = 1
        next
    } else {
        add((after_gap && heading in sections ? ".PP\n" : "") inline($0))
    }
    after_gap = 0
    next
}

sub(/^@section /, "") {
    if (!($0 in sections)) {
        print FILENAME ": " ARGV[1] " has no section \"" $0 "\"" >"/dev/stderr"
        exit 1
    }
    printf "%s", sections[$0]
    next
}

$0 == "@flags" {
    printf "%s", flags
    next
}

{ print }
