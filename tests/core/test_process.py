import subprocess
import sys

TWO_CRAWLS = """
import gc, weakref
from corpusmith.core.process import collect_rarely

class Crawl: pass

collect_rarely()
crawl = Crawl()
crawl.cycle, first = crawl, weakref.ref(crawl)
del crawl
collect_rarely()
gc.collect()
assert first() is None
"""


def test_a_second_crawl_in_a_process_does_not_keep_what_the_first_left():
    subprocess.run([sys.executable, "-c", TWO_CRAWLS], check=True)
