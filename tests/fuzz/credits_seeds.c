/* Writes IPTC and XMP, and prints their words. */
#include "tests/fuzz/text.h"

int main(void) {
    static const char RESOURCES[] = "8BIM\4\4\0\0\0\0\0\x15"
                                    "\x1c\2\x74\0\2\xa9Z\x1c\2\x50\x80\1\1Z\x1c\2\x19\0\2<&";
    print_words((const char *const[]){"8BIM", "\x1c\2", "rdf:RDF", "dc:rights", "dc:creator",
                                      " xmlns:dc='a'", "<![CDATA[", "]]>", "&#13;",
                                      "xmpNote:HasExtendedXMP", NULL});
    save_seed("<x:xmpmeta xmlns:x='x'><rdf:RDF><rdf:Description xmlns:dc='d' cc:a='b'>"
              "<dc:rights><rdf:Alt><rdf:li xml:lang='en'>c</rdf:li></rdf:Alt></dc:rights>"
              "<dc:title/></rdf:Description></rdf:RDF></x:xmpmeta>");
    save_seed_bytes(RESOURCES, sizeof RESOURCES);
    save_seed_bytes(RESOURCES + 12, sizeof RESOURCES - 12);
    return 0;
}
