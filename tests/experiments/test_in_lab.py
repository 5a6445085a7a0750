from widgets import lab as jupyter

START = "from torhid.notebook import begin, open_posts\nbegin()\nprint(open_posts('data/a.csv'))"


def test_run_all_finds_the_studys_files_and_ends_at_the_one_sentence_of_a_mistake(
    browser, study, monkeypatch
):
    from playwright.sync_api import expect

    monkeypatch.setitem(jupyter.SETTINGS, "notebook-extension/tracker", {})
    (study / "data/a.csv").write_text("id,text\n1,Wet #a\n")
    with jupyter.start_lab(study) as lab:
        lab.write("notebooks/a.ipynb", START, "open_posts('data/' + 'b.csv')", *["pass\n" * 20] * 12)
        page = lab.open(browser, "notebooks/a.ipynb")
        lab.run_all(page)
        error = page.locator(".jp-OutputArea-output", has_text="data/b.csv")
        expect(error).to_be_in_viewport(timeout=jupyter.PATIENCE / 3)
        assert len(error.inner_text().strip().splitlines()) == 1
        page.close()
