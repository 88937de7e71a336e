"""Models written for 0.1.0, which compiled them as C17 with GCC 12, still compile and run."""

import os
import unittest

from command import ROOT, CommandTest

MODEL = """
PREAMBLE
#include <agency/agency.h>
DEFINITIONS
typedef struct { int32_t count; } Settings;
typedef struct { int32_t value; } Counter;

static void update(ag_agent *self) {
    ((Counter *)ag_state(self))->value += get_increment();
    ag_tally(self, 0, get_increment());
}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, count, "2")};
static const ag_kind kinds[] = {{"counter", AG_FIELDS(Counter, value), "count", .update = update}};
static const ag_metric metrics[] = {{"total"}};
AG_MODEL(legacy) = {"legacy", .steps = 5, .parameters = AG_TABLE(parameters),
                    .kinds = AG_TABLE(kinds), .metrics = AG_TABLE(metrics)};
"""
PAIR_RULE = """
typedef struct { float x, y; } Point;
typedef struct { float count; } Sums;
static Sums init_sums(const Point *me, const void *settings) { return (Sums){0}; }
static void accumulate(Sums *sums, const Point *other, float dx, float dy) { sums->count++; }
static void apply_sums(ag_agent *self, const Sums *sums) {}
AG_PAIR_RULE(rule, Point, init_sums, accumulate, apply_sums, Sums, count);
"""
FUNCTION = "static int get_increment(void) { return %s; }"
EXPECTED_TOTAL = 2 * 5 * 3

# Code before and after the #include. In each, get_increment() returns 3.
C17_CASES = {
    "bool typedef": ("typedef int bool; static const bool three = 3;", FUNCTION % "three"),
    "bool enum": ("typedef enum { false, true } bool;", FUNCTION % "3 * true"),
    "true macro": ("", "#define true 1\n#define false 0\n" + FUNCTION % "3 * true + false"),
    "new keywords as names": (
        "",
        "static const int nullptr = 1, constexpr = 1, typeof_unqual = 1, alignas = 0,"
        " thread_local = 0;"
        + FUNCTION
        % "nullptr + constexpr + typeof_unqual + alignas + thread_local",
    ),
    "new library macros as names": (
        "",
        "static int unreachable(int value) { return value; }" + FUNCTION % "unreachable(3)",
    ),
    "declaration without a prototype": (
        "",
        "static int add();" + FUNCTION % "add(1, 2)" + "int add(int a, int b) { return a + b; }",
    ),
    "function pointer without a prototype": (
        "",
        "static int negate(int a) { return -a; } static int (*const call)() = negate;"
        + FUNCTION % "call(-3)",
    ),
    "K&R definition": (
        "",
        "static int add(a, b) int a, b; { return a + b; }" + FUNCTION % "add(1, 2)",
    ),
    "implicit int": (
        "",
        "static const one = 1; static add(a, b) { return a + b; }" + FUNCTION % "add(one, 2)",
    ),
    "return mismatch": (
        "",
        "static int ignore(void) { return; }" + FUNCTION % "ignore(), 3",
    ),
}


class LegacyModels(CommandTest):
    def write_model(self, preamble, definitions):
        source = MODEL.replace("PREAMBLE", preamble).replace("DEFINITIONS", definitions)
        return self.write_file("legacy.c", source)

    def test_c17_constructs_compile_and_run(self):
        for compiler in ("cc", "clang-22"):
            for name, code in C17_CASES.items():
                with self.subTest(name, compiler=compiler):
                    environment = {**os.environ, "CC": compiler}
                    report = self.run_agency_json("run", self.write_model(*code), env=environment)
                    self.assertEqual(report["metrics"]["total"], EXPECTED_TOTAL)

    def test_c17_code_passes_the_check_without_errors_from_c23(self):
        model = self.write_model(*C17_CASES["new keywords as names"])
        completed = self.run_agency("check", model)
        self.assertIn("No faults", completed.stdout)
        self.assertEqual(completed.stderr, "")

    def test_every_public_header_compiles_as_c17(self):
        """So a public header must not use a C23 keyword, such as nullptr or constexpr."""
        headers = sorted((ROOT / "include" / "agency").glob("*.h"))
        includes = "".join(f"#include <agency/{header.name}>\n" for header in headers)
        model = self.write_model("typedef int bool;\n" + includes, FUNCTION % "3")
        self.assertEqual(self.run_agency_json("run", model)["metrics"]["total"], EXPECTED_TOTAL)

    def test_a_pair_rule_compiles_as_c17(self):
        model = self.write_model("typedef int bool;", PAIR_RULE + FUNCTION % "3")
        self.assertEqual(self.run_agency_json("run", model)["metrics"]["total"], EXPECTED_TOTAL)

    def test_c23_is_tried_first(self):
        model = self.write_model("", FUNCTION % "__STDC_VERSION__ >= 202311L ? 3 : 0")
        self.assertEqual(self.run_agency_json("run", model)["metrics"]["total"], EXPECTED_TOTAL)

    def test_an_invalid_file_gets_only_the_errors_from_c23(self):
        model = self.write_model("", "constexpr int three = 3;\n" + FUNCTION % "three + missing")
        stderr = self.run_agency("run", model, expected_status=2).stderr
        self.assertIn("missing", stderr)
        self.assertEqual(stderr.count("error:"), 1)

    def test_what_0_1_0_rejected_is_still_rejected(self):
        for expression in ("undeclared_function(3)", "&(int){3}", "*(int *){&(double){3}}"):
            model = self.write_model("", FUNCTION % expression)
            self.assert_rejected("run", model, expected_messages="does not compile")


if __name__ == "__main__":
    unittest.main()
