import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def pdf_with(text):
    def names(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    writer, content, file = PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(600, 800)
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    page[NameObject("/Resources")] = names(Font=names(F1=font))
    content.set_data(f"BT /F1 10 Tf 20 700 Td ({text}) Tj ET".encode("cp1252"))
    page.replace_contents(content)
    writer.write(file)
    return file.getvalue()
