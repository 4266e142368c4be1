"""Types cells into a LibreOffice spreadsheet. In an opened file, WEBSERVICE waits for a click."""

import subprocess
from xml.sax.saxutils import escape

from openpyxl import load_workbook

from tests.support.tools import program

_MACRO = """<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
script:language="StarBasic">
Sub Main
Dim unseen(0) As New com.sun.star.beans.PropertyValue
unseen(0).Name = "Hidden"
unseen(0).Value = True
book = StarDesktop.loadComponentFromURL("{opened}", "_blank", 0, unseen())
{typing}
Dim format(0) As New com.sun.star.beans.PropertyValue
format(0).Name = "FilterName"
format(0).Value = "Calc MS Excel 2007 XML"
book.storeToURL("{saved}", format())
book.close(True)
End Sub
</script:module>"""


def typed(cells, folder):
    """A new sheet, once each address has been given its text."""
    return load_workbook(_saved("private:factory/scalc", "Sheets(0)", cells, folder), data_only=True).active


def edited(workbook, sheet, cells, folder):
    """The path of a copy, as LibreOffice saves it once those cells have been typed over."""
    return _saved(workbook.as_uri(), f'Sheets.getByName("{sheet}")', cells, folder)


def _saved(opened, sheet, cells, folder):
    def office(task):
        command = [program("soffice"), f"-env:UserInstallation={folder.as_uri()}", "--headless", task]
        subprocess.run(command, check=True, capture_output=True, timeout=300)

    saved, texts = folder / "typed.xlsx", {at: escape(str(text)).replace('"', '""') for at, text in cells.items()}
    typing = [f'book.{sheet}.getCellRangeByName("{at}").FormulaLocal = "{text}"' for at, text in texts.items()]
    # The first start makes a profile, with an empty macro.
    office("--terminate_after_init")
    macro = _MACRO.format(opened=opened, typing="\n".join(typing), saved=saved.as_uri())
    (folder / "user/basic/Standard/Module1.xba").write_text(macro)
    office("macro:///Standard.Module1.Main")
    return saved
