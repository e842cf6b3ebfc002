import os
import shutil
import signal
import subprocess
import time

import pytest

from corpusmith import Corpus
from tests.support.crawler import directives
from tests.support.pages import article, prose
from tests.support.series import checked_urls, contents
from tests.support.traces import files_with, rows_of
from tests.support.waiting import wait_until


def mysql_option(crawler, login):
    if not login:
        return []
    path = crawler.home / f"{login.database}.xml"
    elements = "".join(f"<{name}>{value}</{name}>" for name, value in directives(login).items())
    path.write_text(f"<MySQLDirectives>{elements}</MySQLDirectives>")
    return ["--mysql", path]


@pytest.mark.parametrize("to_mysql", [False, True], ids=["to sqlite", "to mariadb"])
def test_a_copy_of_a_running_crawl_is_a_crawl_of_its_own(crawler_on_each_database, web, site, mariadb, to_mysql):
    crawler, urls, login = crawler_on_each_database, site.tree(40), mariadb.new_login() if to_mysql else None
    (crawler.home / "start.txt").write_text(site.url())
    page = site.routes["/p30"]
    site["/p30"] = lambda _: page if crawler.runs > 2 else web.silence  # the original never finishes
    running = crawler.begin(URLFile="start.txt", Delay=0.02, FileSize="4kB", KeepWARC="on")
    running.until(lambda: crawler.stats().get("stored", 0) >= 5)

    crawler.run("copy", crawler.folder, "--to", "backup", *mysql_option(crawler, login))
    running.signal(signal.SIGTERM).wait()
    crawler.run("discard", crawler.folder, "--yes")
    for name in ("crawl.xml", "start.txt"):
        (crawler.home / name).unlink()
    backup = (crawler.home / "backup").rename(crawler.home / "restored")

    assert crawler.run("verify", backup).out.startswith("OK") and 5 <= len(checked_urls(backup)) < 40
    assert (backup / "SESSION/crawl.sqlite").exists() != to_mysql
    assert files_with(mariadb.new_login().password, backup) == []
    crawler.run("resume", backup)
    assert sorted(checked_urls(backup)) == sorted(urls)
    assert crawler.run("verify", backup).out.startswith("OK: 40 pages")


def test_a_move_there_and_back_keeps_every_row(new_crawler, site, mariadb):
    crawler, second = new_crawler(mariadb.new_login()), mariadb.new_login()
    site.tree(20)
    site.robots("User-agent: *\nDisallow: /p7")
    site["/p2"] = article("", paragraphs=["Příliš 🦉 '%s\\"])
    crawler.crawl(site.url(), MaxPages=12)

    crawler.run("copy", crawler.folder, "--to", "on-sqlite")
    crawler.run("copy", "on-sqlite", "--to", "back", *mysql_option(crawler, second))

    first, last = (rows_of(mariadb, login.database) | {"CrawlSession": []} for login in (crawler.login, second))
    assert first == last and all(first[table] for table in ("RobotsFile", "LinkToVisitQueue", "Sketch"))
    assert contents(crawler.folder) == contents(crawler.home / "back")


def test_a_second_copy_takes_only_changed_files_and_passes_a_removal_on(crawler, site, login):
    urls, backup = site.tree(60), crawler.home / "backup"
    site["/p25"] = article("", paragraphs=["Quokkas nap at noon."])
    crawler.crawl(site.url(), MaxPages=40, FileSize="4kB", KeepWARC="on")
    crawler.run("copy", crawler.folder, "--to", backup, *mysql_option(crawler, login))
    crawler.run("search", backup, "the")
    assert "and 0 files" in crawler.run("copy", crawler.folder, "--to", backup).out
    before = {name: (backup / name).stat().st_ino for name in contents(backup)}

    with (crawler.folder / max(name for name in before if name.startswith("ORIGINAL"))).open("ab") as file:
        file.write(b"\x04torn by a kill")
    crawler.run("copy", crawler.folder, "--to", backup)
    crawler.resume(MaxPages=None)
    crawler.ask("remove", urls[3], urls[25])
    os.truncate(backup / "ORIGINAL/original007.txt", 5)
    crawler.run("copy", crawler.folder, "--to", backup)

    assert contents(backup) == contents(crawler.folder)
    assert crawler.run("verify", backup).out.startswith("OK: 58 pages")
    assert len(before) >= 20 and sum((backup / name).stat().st_ino != inode for name, inode in before.items()) <= 8
    assert files_with(prose(urls[3])[0], backup) == files_with("Quokkas", backup) == []
    assert not (backup / "SESSION/search-index").exists()


def test_copy_never_overwrites_another_crawl(new_crawler, site, mariadb):
    crawler = new_crawler(mariadb.new_login())
    site.tree(6)
    crawler.crawl(site.url(), MaxPages=2)
    crawler.run("copy", crawler.folder, "--to", "backup")

    def refusal(source, *arguments):
        return crawler.run("copy", source, "--to", *arguments, status=2).err

    assert "the corpus itself" in refusal(crawler.folder, crawler.folder)
    assert "inside the corpus" in refusal(crawler.folder, crawler.folder / "backup")
    assert "no copy of" in refusal("backup", crawler.folder)
    assert "Another corpus" in refusal(crawler.folder, "other", "--mysql", crawler.config)
    assert "is on SQLite" in refusal(crawler.folder, "backup", *mysql_option(crawler, mariadb.new_login()))
    crawler.run("remove", "backup", site.url())
    assert "gone on by itself" in refusal(crawler.folder, "backup")
    assert not (crawler.home / "other").exists() and crawler.ask("verify").startswith("OK: 2 pages")


def test_a_copy_on_mysql_says_where_its_password_was(crawler, site, mariadb):
    login = mariadb.new_login()
    crawler.crawl(site.page())
    crawler.run("copy", crawler.folder, "--to", "backup", *(option := mysql_option(crawler, login)))
    option[1].unlink()

    assert f"{option[1]}" in crawler.run("verify", "backup", status=2).err
    crawler.environment["CORPUSMITH_DB_PASSWORD"] = login.password
    crawler.run("verify", "backup")
    assert len(Corpus(crawler.home / "backup")) == 1


@pytest.fixture
def live(new_crawler, site, mariadb):
    """Half a crawl on MySQL, with a copy of its folder that was made by hand."""
    crawler = new_crawler(mariadb.new_login())
    site.tree(8)
    crawler.crawl(site.url(), MaxPages=4)
    crawler.configure(MaxPages=None)
    shutil.copytree(crawler.folder, crawler.home / "by-hand")
    return crawler


def test_a_folder_copied_by_hand_cannot_write_to_the_originals_database(live, site, mariadb):
    before = rows_of(mariadb, live.login.database)

    for command in (["resume"], ["retry"], ["block", site.address], ["remove", site.url()]):
        assert f"is a copy of the crawl in {live.folder}" in live.run(command[0], "by-hand", *command[1:], status=2).err
    assert "was left as it is" in live.run("discard", "by-hand", "--yes").out

    assert rows_of(mariadb, live.login.database) == before
    live.resume()
    assert live.ask("verify").startswith("OK: 8 pages")


def test_a_stale_copy_is_harmless_even_when_the_original_is_not_to_be_found(live, mariadb):
    live.resume()
    assert "is a copy of" in live.run("verify", "by-hand", status=2).err
    (live.home / "far").mkdir()
    renamed = live.folder.rename(live.home / "far/renamed")
    (live.home / "by-hand").rename(live.folder)
    before = rows_of(mariadb, live.login.database)

    assert "has lost pages" in live.run("resume", live.folder, "--take-over", status=1).err
    live.run("discard", live.folder, "--yes")

    assert rows_of(mariadb, live.login.database) == before
    live.run("discard", renamed, "--yes")
    assert rows_of(mariadb, live.login.database) == {}


@pytest.mark.parametrize("way", ["renamed", "to another disk"])
def test_a_moved_folder_resumes_and_is_the_original_from_then_on(live, way):
    live.resume(MaxPages=5)
    live.configure(MaxPages=None)
    moved = live.home / "moved"
    live.folder.rename(moved) if way == "renamed" else (shutil.copytree(live.folder, moved), shutil.rmtree(live.folder))

    live.run("resume", moved)

    assert len(checked_urls(moved)) == 8
    assert f"the crawl in {moved}" in live.run("resume", "by-hand", status=2).err


def test_a_copy_on_another_machine_resumes_only_when_told_to_take_over(live, mariadb):
    mariadb.sql("UPDATE CrawlSession SET Machine = 'far', Folder = '/srv/crawl'", database=live.login.database)

    assert "/srv/crawl on far" in live.run("resume", "by-hand", status=2).err
    live.run("resume", "by-hand", "--take-over")

    assert len(checked_urls(live.home / "by-hand")) == 8
    assert "is a copy of" in live.run("resume", live.folder, status=2).err


@pytest.mark.parametrize("known", ["Machine = Machine", "Machine = '', Inodes = '', FileSystem = ''"], ids=["3", "2"])
def test_a_current_copy_is_refused_wherever_on_its_disk_the_original_went(live, mariadb, known):
    mariadb.sql(f"UPDATE CrawlSession SET {known}", database=live.login.database)
    wait_until(lambda: time.time() > (live.folder / "SESSION/lock").stat().st_ctime + 1)
    late = shutil.copytree(live.folder, live.home / "late")
    shutil.rmtree(live.home / "by-hand")
    (live.home / "far/away").mkdir(parents=True)
    original = live.folder.rename(live.home / "far/away/corpus")

    assert f"is a copy of the crawl in {original}" in live.run("resume", late, status=2).err
    live.run("resume", original)


def test_a_copy_is_harmless_after_the_original_has_moved_to_another_disk(live, mariadb):
    moved = shutil.copytree(live.folder, live.home / "moved")
    shutil.rmtree(live.folder)
    assert f"may be a copy of the crawl in {moved}" in live.run("resume", "by-hand", status=2).err
    shutil.copytree(moved, live.folder)  # it may get the inodes that the original has freed
    assert "was left as it is" in live.run("discard", live.folder, "--yes").out
    live.run("resume", moved, "--take-over")


def test_the_original_stays_the_owner_after_chmod_and_a_backup(live):
    subprocess.run(["chmod", "-R", "g+w", live.folder], check=True)
    shutil.copytree(live.folder, live.home / "later")
    live.resume()


def test_a_copy_is_refused_while_the_originals_disk_is_not_mounted(live, mariadb):
    mariadb.sql(
        "UPDATE CrawlSession SET Folder = '/mnt/gone/corpus', FileSystem = 'other'", database=live.login.database
    )
    assert "may be a copy of the crawl in /mnt/gone/corpus" in live.run("resume", "by-hand", status=2).err


def test_a_folder_with_a_restored_dump_of_its_own_resumes_beside_the_original(live, new_crawler, mariadb):
    restored, original = new_crawler(mariadb.new_login()), live.login.database
    mariadb.sql(f"CREATE DATABASE {restored.login.database}")
    for table in rows_of(mariadb, original):
        mariadb.sql(f"CREATE TABLE {table} LIKE {original}.{table}", database=restored.login.database)
        mariadb.sql(f"INSERT INTO {table} SELECT * FROM {original}.{table}", database=restored.login.database)
    (live.home / "by-hand").rename(restored.folder)

    restored.resume(*live.settings["URL"])

    assert len(restored.stored()) == 8 and live.ask("verify").startswith("OK: 4 pages")


def test_a_copy_by_hand_is_refused_while_the_original_lives_under_another_name(live, site):
    renamed = live.folder.rename(live.home / "renamed")

    assert f"of the crawl in {renamed}" in live.run("remove", "by-hand", site.url(), status=2).err
    live.run("resume", renamed)


def test_discarding_a_copy_leaves_the_files_that_it_links_to(crawler, site):
    crawler.crawl(site.page())
    (crawler.folder / "ORIGINAL").symlink_to((crawler.folder / "ORIGINAL").rename(crawler.home / "big"))
    shutil.copytree(crawler.folder, crawler.home / "by-hand", symlinks=True)

    assert "were left" in crawler.run("discard", "by-hand", "--yes").out
    crawler.ask("verify")


def test_damage_in_the_original_does_not_replace_a_sound_backup(crawler, site):
    site.tree(4)
    crawler.crawl(site.url(), MaxPages=2)
    crawler.run("copy", crawler.folder, "--to", "backup")
    original = crawler.folder / "ORIGINAL/original001.txt"
    original.write_bytes(original.read_bytes().replace(b"<main>", b"<mein>", 1))
    crawler.resume(MaxPages=None)

    assert "one is damaged" in crawler.run("copy", crawler.folder, "--to", "backup", status=1).err
    assert crawler.run("verify", "backup").out.startswith("OK: 2 pages")


def test_a_backup_stays_one_after_a_restore_and_under_its_readers(crawler, site):
    urls = site.tree(6)
    crawler.crawl(site.url(), MaxPages=3)
    crawler.run("copy", crawler.folder, "--to", "backup")
    reader = Corpus(crawler.home / "backup")
    assert reader.get(urls[1])
    crawler.run("block", "backup", "--undo", "unknown.cz", status=2)
    crawler.run("discard", crawler.folder, "--yes")
    crawler.run("copy", "backup", "--to", crawler.folder)
    shutil.copytree(crawler.folder, crawler.home / "older")
    crawler.ask("remove", urls[1])

    for _ in range(2):
        crawler.run("copy", crawler.folder, "--to", "backup")

    assert (reader.get(urls[1]), reader.get(urls[2]).url) == (None, urls[2])
    assert "is newer than" in crawler.run("copy", "older", "--to", "backup", status=2).err


def test_a_copy_in_its_originals_place_cannot_drop_tables_that_know_only_a_path(live, mariadb):
    """As those of schema 2 do. The copy may be on another machine."""
    mariadb.sql("UPDATE CrawlSession SET Machine = '', Inodes = '', FileSystem = ''", database=live.login.database)
    original = live.folder.rename(live.home / "original")
    wait_until(lambda: time.time() > (original / "SESSION/lock").stat().st_ctime + 1)
    shutil.copytree(original, live.folder)

    assert "was left as it is" in live.run("discard", live.folder, "--yes").out
    shutil.rmtree(live.folder)
    live.run("discard", original.rename(live.folder), "--yes")
    assert rows_of(mariadb, live.login.database) == {}


def test_verify_finds_a_damaged_warc_file_in_a_backup_and_copy_brings_it_again(crawler, site):
    crawler.crawl(site.page(), KeepWARC="on")
    crawler.run("copy", crawler.folder, "--to", backup := crawler.home / os.fsdecode(b"z\xe1loha"))
    with (backup / "WARC/warc001.warc.gz").open("r+b") as file:
        os.pwrite(file.fileno(), b"rot", 60)

    assert "warc001.warc.gz is damaged" in crawler.run("verify", backup, status=1).out
    (backup / "WARC/warc001.warc.gz").unlink()
    crawler.run("copy", crawler.folder, "--to", backup)
    crawler.run("verify", backup)
