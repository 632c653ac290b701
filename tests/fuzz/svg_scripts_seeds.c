/* Writes drawings with scripts, and prints their words. */
#include "tests/fuzz/text.h"

int main(void) {
    print_words((const char *const[]){"<script>", "</script>",   "<s:script/>", " onload='a'",
                                      " href='",  "javascript:", "data:",       "&#x6a;",
                                      "&#9;",     "&e;",         "&amp;",       "<!--",
                                      "-->",      "<![CDATA[",   "]]>",         "<?xml ",
                                      "?>",       "<!ENTITY ",   "<image ",     " attributeName='",
                                      NULL});
    save_seed("<?xml version='1.0' encoding='UTF-8'?><?a b?><svg onload='a'><script><b/></script>"
              "<a href='java&#x73;cript:a'><set attributeName='href' to='b'/>c</a></svg>");
    save_seed("<!DOCTYPE svg PUBLIC 'a' \"b\" [<!-- c --><!ENTITY e 'java'>]><svg><![CDATA[<]]>"
              "<image href='data:a'/><use href='&e;script:a'/></svg>");
    return 0;
}
