"""Start the studio on a book's folder, and print that book through it. It needs only the plain install."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

book = Path(sys.argv[1])
command = [sys.executable, "-m", "talewright", "studio", str(book), "--port", "0", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        assert server.stdout
        ((address, origin),) = re.findall(r"((http://[\d.:]+)\S+)", server.stdout.readline())
        fetch = build_opener(ProxyHandler({}), HTTPCookieProcessor()).open
        assert b"main.js" in fetch(address, timeout=60).read()
        assert fetch(f"{origin}/api/edition?book={book.name}&kind=pdf", timeout=60).read(4) == b"%PDF"
    finally:
        server.kill()
