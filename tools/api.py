"""Writes docs/api/ from the public headers. With --check, only reports whether it is up to date."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUTPUT_DIRECTORY = ROOT / "docs" / "api"
COMMENT = re.compile(r"\A/\*(.*?)\*/\n", re.S)
OMITTED_LINES = re.compile(r"^(#include .*|#pragma once|// .*)\n", re.M)
PRIVATE_SECTION_START = re.compile(r"^/\* The (rest is the )?workings of", re.M)


def convert_comment(comment: str) -> str:
    """Converts a comment to Markdown. Lines with extra indentation become code."""
    lines = [re.sub(r"^ \*( |$)", "", line) for line in comment.strip().splitlines()]
    return "\n".join(line if line.startswith("    ") else escape_markdown(line) for line in lines)


def escape_markdown(line: str) -> str:
    parts = line.split("`")
    for i in range(0, len(parts), 2):
        parts[i] = re.sub(r"([*<])", r"\\\1", parts[i])
        parts[i] = re.sub(r"\b((ag|AG)_\w+)", r"`\1`", parts[i])
    return "`".join(parts)


def remove_marker(declaration: re.Match[str]) -> str:
    """Removes AG_API or AG_INLINE, keeping continuation lines aligned."""
    return declaration[2].replace("\n" + " " * len(declaration[1]), "\n")


def extract_declarations(code: str) -> str:
    """Removes the bodies of inline functions and macros, and private names."""
    code = re.sub(r"^(AG_INLINE [^{]*\)) \{(.*\}$|(\n.*)*?\n\})", r"\1;", code, flags=re.M)
    code = re.sub(
        r"^(#define \w+\([^)]*\)|#define \w+(?= +\\))(.*\\\n)*.*", r"\1", code, flags=re.M
    )
    code = re.sub(r"^(#define \w+_\b|enum \{ \w+_ ).*\n?", "", code, flags=re.M)
    code = re.sub(r"\s+AG_PRINTF\(\d, \d\)", "", code)
    return re.sub(r"^(AG_API |AG_INLINE )([^;]*)", remove_marker, code, flags=re.M)


def split_paragraphs(text: str) -> list[str]:
    """Splits at blank lines, except those within a struct or a function."""
    return re.split(r"\n\n+(?=\S)", text.strip())


def render_page(header: Path) -> str:
    text = PRIVATE_SECTION_START.split(header.read_text())[0]
    parts = [f"# agency/{header.name}"]
    for paragraph in split_paragraphs(OMITTED_LINES.sub("", text)):
        comment = COMMENT.match(paragraph + "\n")
        source = paragraph[comment.end() :] if comment else paragraph
        code = extract_declarations(source).strip()
        if comment and (code or not source.strip()):
            parts.append(convert_comment(comment[1]))
        if code:
            parts.append(f"```c\n{code}\n```")
    return "\n\n".join(parts).replace("\n```\n\n```c\n", "\n\n") + "\n"


def render_index(headers: list[Path]) -> str:
    rows = []
    for header in headers:
        comment = COMMENT.match(header.read_text())
        summary = " ".join(convert_comment(comment[1]).split("\n\n")[0].split()) if comment else ""
        rows.append(f"| [{header.name}]({header.stem}.md) | {summary} |\n")
    return (
        "# API reference\n\nA model needs only `#include <agency/agency.h>`. `make api` writes "
        "these pages from the headers.\n\n| Header | Covers |\n|---|---|\n" + "".join(rows)
    )


def main() -> int:
    headers = sorted((ROOT / "include" / "agency").glob("*.h"))
    headers = [header for header in headers if header.stem not in ("agency", "stamp", "whole")]
    expected = {f"{header.stem}.md": render_page(header) for header in headers}
    expected["README.md"] = render_index(headers)
    actual = {path.name: path.read_text() for path in OUTPUT_DIRECTORY.glob("*.md")}
    if "--check" in sys.argv:
        if actual != expected:
            print("docs/api/ is out of date; run `make api`", file=sys.stderr)
        return actual != expected
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for name in actual.keys() - expected.keys():
        (OUTPUT_DIRECTORY / name).unlink()
    for name, text in expected.items():
        (OUTPUT_DIRECTORY / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
