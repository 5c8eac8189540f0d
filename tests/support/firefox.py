"""Printing a page with Debian's Firefox, through its own automation protocol, and reading a PDF's sheets."""

import base64
import json
import shutil
import socket
import subprocess
import time

from support.debian import program

# Automation turns off telemetry and updates. Port 0 is any free one on loopback, which Firefox notes in a file.
_PREFERENCES = 'user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);'


def printed_by_firefox(page, folder):
    """The path of the PDF."""
    path = program(shutil.which("firefox-esr") or shutil.which("firefox"), "firefox-esr")
    (folder / "user.js").write_text(_PREFERENCES)
    command, noted = (
        [path, "--headless", "--marionette", "--no-remote", "--profile", folder],
        folder / "MarionetteActivePort",
    )
    with subprocess.Popen(
        command, env={"HOME": str(folder)}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as firefox:
        try:
            while firefox.poll() is None and not (noted.exists() and noted.read_text()):
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(noted.read_text())), 300) as line,
                line.makefile("rb") as answers,
            ):

                def read():
                    return json.loads(
                        answers.read(int(b"".join(iter(lambda: answers.read(1) or b":", b":"))))
                    )

                def ask(name, **parameters):
                    message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
                    line.sendall(b"%d:%s" % (len(message), message))
                    *_, error, result = read()
                    assert not error, error
                    return result

                read()
                ask("NewSession")
                ask("Navigate", url=page.as_uri())
                (folder / "page.pdf").write_bytes(base64.b64decode(ask("Print")["value"]))
        finally:
            firefox.kill()
    return folder / "page.pdf"


def sheets(pdf):
    """Each sheet's lines, from the top down."""
    command = [program(shutil.which("pdftotext"), "poppler-utils"), "-layout", pdf, "-"]
    text = subprocess.check_output(command, text=True)
    return [
        [" ".join(line.split()) for line in sheet.splitlines() if line.strip()]
        for sheet in text.split("\f")[:-1]
    ]
