"""One table, saved in each way that people save it."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow
from pyarrow import parquet


def separated(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def as_parquet(records):
    content = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(records), content, row_group_size=2)
    return content.getvalue()


def forms(header, *rows):
    records = [dict(zip(header, row, strict=True)) for row in rows]
    text, titled = separated([header, *rows]), [["My table"], [], header, rows[0], [], *rows[1:]]
    found = {
        "commas": text,
        "semicolons under a title": separated(titled, ";"),
        "tabs in UTF-16": separated([header, *rows], "\t").encode("utf-16"),
        "Windows-1252 with CRLF": text.replace("\n", "\r\n").encode("cp1252"),
        "a BOM and CR": text.replace("\n", "\r").rstrip().encode("utf-8-sig"),
        "gzip": gzip.compress(text.encode(), mtime=0),
        "JSON Lines": "\n".join(map(json.dumps, records)),
        "a JSON array": json.dumps(records),
        "an indented JSON array": json.dumps(records, indent=2).encode("utf-16"),
        "a JSON array of lists": json.dumps([header, *rows]),
        "xlsx": workbook(notes=[["Made on Monday"]], table=titled),
        "Parquet": as_parquet(records),
        "gzipped Parquet": gzip.compress(as_parquet(records), mtime=0),
    }
    return {name: c if isinstance(c, bytes) else c.encode() for name, c in found.items()}
