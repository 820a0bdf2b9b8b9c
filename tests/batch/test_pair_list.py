import pytest

from melo_core import MeloError
from melo_core.batch.folder import StructureFolder
from melo_core.batch.pair_list import Listed, read_pair_list

HEADER = "protein1,protein2,chain1,chain2\n"
AUTHORS = "protein1;protein2;chain1;chain2"


def listed(tmp_path, text, encoding="utf-8"):
    (tmp_path / "list.csv").write_bytes(text.encode(encoding))
    return list(read_pair_list(tmp_path / "list.csv"))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "1e10,0012,A;B,C;D",
        AUTHORS + "\n1e10,0012,A;B,C;D\n",
        AUTHORS + ",,,\r\n1e10,0012,A;B,C;D\r\n,,,\r\n",
        f'"{AUTHORS}";;;\n1e10;0012;"A;B";"C;D"\n',
        f'"{AUTHORS}","","",""\n"1e10","0012","A;B","C;D"\n',
        AUTHORS + "\t\t\t\n1e10\t0012\tA;B\tC;D\n",
        "sep=;\n" + AUTHORS + "\n1e10;0012;A,B;C,D\n",
        "\ufeffProtein 1\tPROTEIN_2\tChain1\tChain2\r1e10\t0012\tA,B\tC;D\r",
        "Pairs of protein1 and protein2\n\n" + HEADER + '\n# a remark\n 1e10 , "0012" ,"A,B",C D\n\n' + HEADER,
        'note,chains_b,b,a,chains_a\n"two\nlines",C;D,0012,1e10,A;B\n',
        "protein1,protein1_chain,protein2,protein2_chain\n1e10,A;B,0012,C;D\n",
        "PDB 1,PDB 2,Chain ID (PDB 1),Chain ID (PDB 2),chain_map\n1e10,0012,A;B,C;D,A:C\n",
        "a,b,b_chains,a_chains\n1e10,0012,C;D,A;B\n",
        "protein1  protein2  chain1  chain2\n1e10      0012      A;B     C;D\n",
    ],
)
def test_every_spelling_gives_the_same_pair(tmp_path, text):
    assert listed(tmp_path, text) == [Listed("1e10", "0012", ("A", "B"), ("C", "D"))]


def test_rows_that_only_look_like_the_other_delimiter(tmp_path):
    assert listed(tmp_path, AUTHORS + "\nx,y,A;B;C,A;B\nx,1;y,2;A;B\nx,y\n") == [
        Listed("x", "y", ("A", "B", "C"), ("A", "B")),
        Listed("x,1", "y,2", ("A",), ("B",)),
        Listed("x", "y", (), ()),
    ]


@pytest.mark.parametrize(("row", "cause"), [("x,y,A,B,A,B", "more cells"), ("x,,A,A", "two structures")])
def test_a_doubtful_row_gets_an_error_and_the_rest_go_on(tmp_path, row, cause):
    bad, good = listed(tmp_path, f"{HEADER}{row}\nx,y\n")
    assert "Line 2" in bad.error
    assert cause in bad.error
    assert not good.error


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("", "utf-8", "no header"),
        ("x,y\n", "utf-8", "no header"),
        (HEADER, "utf-8", "no pairs"),
        (HEADER + "x,y\n", "utf-16", "UTF-16.*CSV UTF-8"),
        (HEADER + "x,y\n", "utf-16-be", "UTF-16.*CSV UTF-8"),
        ("a,b,apo_chain,holo_chain\nx,y,A,A\n", "utf-8", "apo_chain .* whose chains"),
        ("a,b,chain1,Target chain\nx,y,A,A\n", "utf-8", "Target chain .* whose chains"),
        (HEADER + 'x,"y\nv,w\n', "utf-8", "line 2"),
        ("a,b,protein1\nx,y,z\n", "utf-8", "mean the same"),
        ("a,chain,b,chain\nx,A,y,A\n", "utf-8", "whose chains"),
    ],
)
def test_an_unusable_list_is_refused(tmp_path, text, encoding, cause):
    with pytest.raises(MeloError, match=cause):
        listed(tmp_path, text, encoding)


def test_columns_that_only_speak_of_chains_are_passed_over(tmp_path):
    assert listed(tmp_path, "a,b,chain length,side-chain notes\nx,y,214,none\n") == [Listed("x", "y", (), ())]


def test_windows_1252_is_named_where_it_spoils_a_name_and_harmless_elsewhere(tmp_path):
    spoiled, whole = listed(tmp_path, "a,b,note\nfermé,y,\nx,y,2 Å\n", "cp1252")
    assert "Windows-1252" in spoiled.error
    assert whole == Listed("x", "y", (), ())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in "6byy.pdb.gz 1E10.CIF pdb1abc.ent.gz both.pdb both.cif Twin.pdb tWin.cif =x.pdb sub/deep.pdb".split():  # noqa: SIM905
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("6BYY", "6byy.pdb.gz"),
        ("6byy.pdb", "6byy.pdb.gz"),
        ("1e10", "1E10.CIF"),
        ("1ABC", "pdb1abc.ent.gz"),
        ("both.pdb", "both.pdb"),
        ("Twin", "Twin.pdb"),
        ("'=x", "=x.pdb"),
        ("sub/DEEP", "sub/deep.pdb"),
        ("sub\\deep", "sub/deep.pdb"),
    ],
)
def test_names_find_their_files(folder, name, file):
    assert StructureFolder(folder, pytest.fail).find(name) == folder / file


def test_of_two_formats_mmcif_wins_and_that_is_said_once(folder):
    said = []
    structures = StructureFolder(folder, said.append)
    assert structures.find("both") == structures.find("BOTH") == folder / "both.cif"
    assert len(said) == 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [("TWIN", "whole file name"), ("1.00E+10", "spreadsheet"), ("x" * 5000, "no PDB"), ("a\0/b", "no PDB")],
    ids=["ambiguous", "number", "long", "null"],
)
def test_a_name_without_one_file_says_why(folder, name, cause):
    with pytest.raises(MeloError, match=cause):
        StructureFolder(folder, pytest.fail).find(name)
