"""The manual's examples run, its links resolve, and it names all that users can call.

Each `python` block runs, and so does each `lookwise` command that names no outside `DATA`. Every
other command would take too long or need what CI lacks, so it is checked without being run.
"""

import os
import re
import shutil
import subprocess
import tomllib
import webbrowser
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest
from manual import FENCE, PAGES, ROOT, blocks, commands_of, stock

import lookwise

# Its examples need a scheduler, which tests/test_cluster.py starts.
RUN_HERE = [page for page in PAGES if page.name != "clusters.md"]
RECIPES = ROOT / "recipes/README.md"
# A later option wins, so these shrink whatever an example trains.
SMALL = {"room": "--epochs 2", "screen": "--epochs 1 --size 32 --stride 6 --device cpu"}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def is_run(words):
    return words[0] == "lookwise" and not any(word.startswith("DATA") for word in words)


def needs_pytorch(words):
    if words[1:3] == ["evaluate", "room"]:
        return bool({"--train", "--fine-tune"} & set(words))
    return words[1:3] == ["train", "room"] or "--network" in words


COMMANDS = commands_of()


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """The inputs, and the results of `screen` that several pages start from."""
    folder = stock(tmp_path_factory.mktemp("manual"))
    assert not lookwise.code_screen(folder / "videos", folder / "results").failures
    return folder


@pytest.fixture
def folder(stocked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stocked, tmp_path, dirs_exist_ok=True))
    monkeypatch.setattr(webbrowser, "open", load_and_press_ctrl_c)


def load_and_press_ctrl_c(url):
    assert "<html" in httpx.get(url, trust_env=False).raise_for_status().text
    raise KeyboardInterrupt


def run_command(cli, words):
    words = [word for word in words if word != "--no-browser"]  # the stand-in stops the server
    if needs_pytorch(words):
        words += SMALL[words[2]].split()
    if "--weights" in words:
        from safetensors.torch import save_file
        from torchvision.models import resnet18

        save_file(resnet18().state_dict(), words[words.index("--weights") + 1])
    done = cli(*words[1:])
    assert done.exit_code == 0, f"{' '.join(words)}\n{done.output}"
    assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


def has_r_for(code):
    """CI has R, but neither Debian nor conda-forge has eyetrackingR."""
    if not shutil.which("Rscript"):
        return False
    loads = ["Rscript", "-e", ";".join(["NULL", *re.findall(r"library\(\w+\)", code)])]
    return subprocess.run(loads, capture_output=True).returncode == 0


@each(RUN_HERE)
@pytest.mark.usefixtures("folder")
def test_the_examples_run(page, cli):
    names, lacks_pytorch = {}, False
    for block in blocks(page):
        commands = list(filter(is_run, block.commands))
        if any(map(needs_pytorch, commands)) and not find_spec("torchvision"):
            lacks_pytorch = True
            continue
        for words in commands:
            run_command(cli, words)
        if block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
            assert not [value.failures for value in names.values() if getattr(value, "failures", 0)]
        if block.language == "r" and has_r_for(block.text):
            subprocess.run(["Rscript", "-"], input=block.text, text=True, check=True)
    if lacks_pytorch:
        pytest.skip("some of its examples need the train extra; the others ran")


def check_script(words):
    module = words[2] if words[1] == "-m" else words[1].removesuffix(".py").replace("/", ".")
    spec = find_spec(module)
    assert spec, f"there is no {module}"
    if module.startswith(("benchmarks.", "recipes.")):
        spec = find_spec(f"{module}.__main__") if spec.submodule_search_locations else spec
        source = Path(spec.origin).read_text(encoding="utf-8")
        options = [word for word in words[2:] if re.match(r"--?[a-z]", word)]
        assert [option for option in options if f'"{option}"' not in source] == []


def check_install(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for extras in re.findall(r"\.\[(.+?)\]", " ".join(words)):
        assert set(extras.split(",")) <= set(project["optional-dependencies"])


@each([*RUN_HERE, RECIPES])
def test_commands_that_are_not_run_exist_with_their_options(page, cli):
    assert all(block.language for block in blocks(page)), "a block does not name its language"
    for words in (words for block in blocks(page) for words in block.commands):
        program = Path(words[0]).name
        if program == "lookwise":
            # An unknown option is refused before --help is answered.
            assert cli(*words[1:], "--help").exit_code == 0, words
        elif program in ("python", "python3"):
            check_script(words)
        elif program == "pip":
            check_install(words)
        else:
            assert program == "pytest" or os.access(ROOT / words[0], os.X_OK), words


@each(RUN_HERE)
def test_options_in_the_text_exist(page):
    scripts = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("recipes/**/*.py"), *ROOT.glob(".ci/*")]
    option = re.compile(r"(?<![\w-])--[a-z][a-z-]*(?![\w-])")  # iCatcher+'s have underscores
    known = {"--help", "--version"}.union(*COMMANDS.values())
    known |= {name for path in scripts for name in option.findall(path.read_text("utf-8"))}
    assert set(option.findall(prose(page))) - known == set()


def anchors(page):
    titles = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each([*PAGES, RECIPES, ROOT / "CHANGELOG.md"])
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def test_every_command_has_an_example():
    shown = [words for page in PAGES for block in blocks(page) for words in block.commands]
    shown = {tuple(w[1:end]) for w in shown if w[0].endswith("lookwise") for end in (2, 3)}
    assert set(COMMANDS) - shown == set()


def test_every_exported_name_is_mentioned():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    mentioned = set(re.findall(r"(?:`|lookwise\.)(\w+)", text))
    assert set(dir(lookwise)) - {"__version__"} - mentioned == set()
