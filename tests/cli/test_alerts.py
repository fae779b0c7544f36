from tests.invented import AsWritten, comment, feed


def test_the_table_of_alerts_names_the_abusive_comment(run):
    posts = [comment("calm", body="0.5"), comment("rude", "calm", minute=2, body="0.1 attack")]
    feed("rejoinder.db", posts, tagger=AsWritten())
    header, _, row = run("alerts").out.splitlines()
    assert row[header.index("Comment") :].split()[0] == "rude"
