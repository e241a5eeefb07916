"""Writes the workbooks in this folder, with programs other than the library that reads them.

It needs openpyxl, XlsxWriter and LibreOffice. Each workbook holds the same two tickets.
"""

import datetime
import shutil
import subprocess
import tempfile

import openpyxl
import xlsxwriter
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.datavalidation import DataValidation

HEADER = ["Key", "Summary", "Labels", "Labels", "Created", "Zip", "Cost", "Share", "Open"]
FORMATS = ["General"] * 4 + ["d mmm yyyy hh:mm", "00000", '"$"#,##0.00', "0.0%", "General"]
ROWS = [
    ["T-1", "Login is down", "auth", "web", datetime.datetime(2026, 3, 4, 9, 30), 501, 1234.5, 0.256, True],
    ["T-2", "Café\n世界", None, "ui", datetime.datetime(1999, 12, 31, 23, 59), 10115, -3, 1, False],
]


def with_openpyxl():
    """Has a title, an empty first column, an empty row, a drop-down list, and a chart and an empty sheet in front."""
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Tickets")
    sheet["B1"] = "Open tickets"
    sheet.merge_cells("B1:F1")
    sheet["B2"], sheet["C2"] = "Exported", datetime.date(2026, 3, 5)
    for number, values in [(4, HEADER), (5, ROWS[0]), (7, ROWS[1])]:
        for column, value in enumerate(values):
            sheet.cell(number, column + 2, value).number_format = FORMATS[column]
    choices = DataValidation(type="list", formula1='"auth,web,ui"')
    choices.add("D5:D1048576")
    sheet.add_data_validation(choices)
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=8, min_row=5, max_row=7))
    book.create_chartsheet("Costs", 0).add_chart(chart)
    book.save("openpyxl.xlsx")


def with_xlsxwriter(name, options):
    """Has rich text, a formula, a hidden sheet in front, and another sheet behind."""
    with xlsxwriter.Workbook(name, options) as book:
        hidden = book.add_worksheet("Lists")
        hidden.write(0, 0, "auth")
        sheet = book.add_worksheet("Tickets")
        sheet.activate()
        hidden.hide()
        sheet.write_row(0, 0, HEADER)
        for number, values in enumerate(ROWS, 1):
            for column, value in enumerate(values):
                sheet.write(number, column, value, book.add_format({"num_format": FORMATS[column]}))
            if number == 1:
                sheet.write_rich_string(1, 1, "Login ", book.add_format({"bold": True}), "is", " down")
                sheet.write_formula(1, 6, "=1234+0.5", book.add_format({"num_format": FORMATS[6]}), 1234.5)
        book.add_worksheet("Closed").write_column(0, 0, ["Key", "T-0"])


with_openpyxl()
with_xlsxwriter("xlsxwriter.xlsx", {})
with_xlsxwriter("inline-1904.xlsx", {"constant_memory": True, "date_1904": True})
with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["soffice", "--headless", "--convert-to", "xlsx", "--outdir", folder, "openpyxl.xlsx"], check=True)
    shutil.copy(f"{folder}/openpyxl.xlsx", "libreoffice.xlsx")
