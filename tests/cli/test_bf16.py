"""--bf16 on a processor without the instructions. tests/unit/test_bf16.c has the products."""

PLAIN = {"SAEP_ISA": "generic"}


def test_it_trains_in_floats_and_says_so(saep, tables, tmp_path):
    def fit(name, *options):
        model, kept = tmp_path / f"{name}.saep", tmp_path / name
        arguments = (tables["binary"], "--target", "answer", *saep.TINY_PAPER, "--checkpoint", kept)
        log = saep("fit", *arguments, *options, "-o", model, env=PLAIN).stderr
        answers = saep("predict", model, tables["binary"], "--proba").stdout
        return "training in f32" in log, answers, sorted(job.name for job in kept.iterdir())

    noted, *asked = fit("asked", "--bf16")
    noted_anyway, *usual = fit("usual")
    assert noted and not noted_anyway
    assert asked == usual
