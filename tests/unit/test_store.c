/* The store's judgements of URLs and addresses. Nothing here opens a socket. */
#include "store/allow_list.h"

#include <netinet/in.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static Address address_of(const char *text) {
    Address address;
    assert_true(address_parse(text, &address));
    return address;
}

static void expect_public(const char *addresses, bool expected) {
    g_auto(GStrv) texts = g_strsplit(addresses, " ", -1);
    for (char **text = texts; *text; text++) {
        if (address_is_public(address_of(*text)) != expected)
            fail_msg("%s is misjudged", *text);
    }
}

static void special_addresses_are_not_public(void **state G_GNUC_UNUSED) {
    expect_public("0.0.0.0 0.1.2.3 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 "
                  "127.255.0.9 169.254.0.1 172.16.0.0 172.31.255.255 192.0.0.8 192.168.1.1 "
                  "198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 fe80::1 "
                  "fc00::1 fd12::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 "
                  "64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1",
                  false);
}

static void their_neighbours_are(void **state G_GNUC_UNUSED) {
    expect_public("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
                  "128.0.0.0 169.253.0.1 172.15.255.255 172.32.0.0 192.169.0.0 223.255.255.255 "
                  "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1:: 2001:200::1 2600::1",
                  true);
}

static void a_socket_has_the_address_of_its_text(void **state G_GNUC_UNUSED) {
    const struct sockaddr_in four = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct sockaddr_in6 six = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    const Address expected[] = {address_of("127.0.0.1"), address_of("::1")};
    Address found[2];
    assert_true(address_from_socket((const struct sockaddr *)&four, &found[0]));
    assert_true(address_from_socket((const struct sockaddr *)&six, &found[1]));
    assert_memory_equal(found, expected, sizeof found);
    assert_false(address_from_socket(&(struct sockaddr){.sa_family = AF_UNIX}, found));
}

static void only_a_named_address_and_port_pass_the_guard(void **state G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) list = allow_list_parse(
        "http://10.0.0.5:81/a https://[FD00:0::1] http://localhost http://*", NULL);
    assert_true(allow_list_may_connect(list, address_of("10.0.0.5"), 81));
    assert_true(allow_list_may_connect(list, address_of("::ffff:10.0.0.5"), 81));
    assert_true(allow_list_may_connect(list, address_of("fd00::1"), 443));
    assert_true(allow_list_may_connect(list, address_of("11.0.0.1"), 80));
    assert_false(allow_list_may_connect(list, address_of("10.0.0.5"), 80));
    assert_false(allow_list_may_connect(list, address_of("10.0.0.6"), 81));
    assert_false(allow_list_may_connect(list, address_of("127.0.0.1"), 80));
}

static void prefixes_are_compared_on_parsed_urls(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *prefix, *url;
        bool covered;
    } cases[] = {
        {"https://a.example", "HTTPS://A.Example:443/x?y#z", true},
        {"https://a.example", "https://me:word@a.example", true},
        {"https://a.example", "https://a.example@b.example/", false},
        {"https://a.example", "https://a.example:443@b.example/", false},
        {"https://a.example", "https://b.example#@a.example/", false},
        {"https://a.example", "https://a.example.b.example/", false},
        {"https://a.example", "https://a.example:444/", false},
        {"https://a.example", "http://a.example:443/", false},
        {"https://bücher.example", "https://xn--bcher-kva.example/", true},
        {"https://*.a.example", "https://x.y.a.example/", true},
        {"https://*.a.example", "https://a.example/", false},
        {"https://*.a.example", "https://xa.example/", false},
        {"https://*.a.example", "https://b.example/.a.example", false},
        {"https://*.a.example", "https://b.example%2F.a.example/", false},
        {"https://*.a.example", "https://b.example\\.a.example/", false},
        {"https://", "https://b.example/", true},
        {"https://a.example/p", "https://a.example/p", true},
        {"https://a.example/p", "https://a.example/q/../%70/x%2Fy..", true},
        {"https://a.example/é", "https://a.example/%c3%a9/x", true},
        {"https://a.example/p", "https://a.example/pq", false},
        {"https://a.example/p", "https://a.example/P/x", false},
        {"https://a.example/p/", "https://a.example/p/../x", false},
        {"https://a.example/p/", "https://a.example/p/..", false},
        {"https://a.example/p/", "https://a.example/p/%2e%2E/x", false},
        {"https://a.example/p/", "https://a.example/p/x%2f..%2f..%2fy", false},
        {"https://a.example/p/", "https://a.example/p/..\\x", false},
        {"https://a.example/p/", "https://a.example/p/..;/x", false},
        {"https://a.example/p/", "https://a.example/p/%252e%252e/x", false},
        {"s3://b/p", "s3://b/p/x", true},
        {"s3://b", "s3://bb/x", false},
        {"s3://b/p", "s3://b/p/../x", false},
        {"local:///p", "local://p/x", true},
        {"local:///p", "local:///pq", false},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GPtrArray) list = allow_list_parse(cases[index].prefix, NULL);
        g_autoptr(Location) location = location_parse(cases[index].url, NULL);
        assert_non_null(list);
        if ((location && allow_list_covers(list, location)) != cases[index].covered)
            fail_msg("%s is misjudged under %s", cases[index].url, cases[index].prefix);
    }
}

static void what_is_fetched_is_what_was_checked(void **state G_GNUC_UNUSED) {
    g_autoptr(Location) location =
        location_parse("HTTP://me:a%40b@[::1]:80/a/./b c/../\r\nd?k=v w#part", NULL);
    g_autofree char *url = location_to_url(location);
    assert_string_equal(url, "http://me:a%40b@[::1]/a/%0D%0Ad?k=v%20w");
    assert_string_equal(location->shown, "http://[::1]/a/%0D%0Ad");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_addresses_are_not_public),
        cmocka_unit_test(their_neighbours_are),
        cmocka_unit_test(a_socket_has_the_address_of_its_text),
        cmocka_unit_test(only_a_named_address_and_port_pass_the_guard),
        cmocka_unit_test(prefixes_are_compared_on_parsed_urls),
        cmocka_unit_test(what_is_fetched_is_what_was_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
