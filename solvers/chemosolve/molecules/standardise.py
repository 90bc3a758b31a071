"""One neutral parent structure for every way of writing a compound, with a note for each change."""

import re
from dataclasses import dataclass
from functools import cache

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize

from chemosolve.errors import DataError
from chemosolve.molecules.salts import INORGANIC_IONS, ORGANIC_IONS, SOLVENTS

MAX_CHARACTERS = 4000
MAX_HEAVY_ATOMS = 300
MAX_RINGS = 40
_MAX_TAUTOMERS = 20  # per round: enumeration is exponential
_TAUTOMER_ROUNDS = 5
_HYPHENS = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
_IONIC_BOND = Chem.MolFromSmarts("[Li,Na,K,Rb,Cs,Mg,Ca,Sr,Ba]-[O,N,S]")
_LABEL = re.compile(r"[@/\\]|\[\d|:\d+\]")
_CXSMILES = re.compile(r"(\S++)\s++\|([^|]*+)\|")
_NO_SINGLE_STRUCTURE = re.compile(r"(?:^|,)(?:Sg|m|LN|RG|LO):")
_UNLIKELY = [(Chem.MolFromSmarts("[OH][c;r5]"), 150), (Chem.MolFromSmarts("[OH][$(C=[C,N]),N+]"), 10)]
# Without one of these, a molecule has only plain amides, acids, ketones and phenols, and is its own best tautomer.
_MOBILE_GROUPS = """
    [nH]  [n;X2]:*~[#7,#8,#16;!H0]  [n;X2]:*:*:*~[#7,#8,#16;!H0]  [n;X2]:*~[CX4;!H0]C=*  [c;r5][OH]  c=*
    C=[#7,#16]  [#6]=C[#7,#8,#16;!H0]  C=CC~*=,:*  C=CC=O  [CX4;!H0](C=O)[R;$(*=*),a]  [CX4;!H0](C=O)C=O
    [NX2]=*  P  *(=*)=[C,N]  [#7,#8,#16;!H0]C#N  [N+][OH]  [C-]
"""
_MOBILE = Chem.MolFromSmarts("[" + ",".join(f"$({group})" for group in _MOBILE_GROUPS.split()) + "]")
_CARBON = Chem.MolFromSmarts("[#6]")


@dataclass(frozen=True)
class Structure:
    molecule: Chem.Mol
    smiles: str
    notes: tuple[str, ...]


def standardise(text: str) -> Structure:
    notes = []
    with rdBase.BlockLogs():
        if text.translate(_HYPHENS) != text:
            notes.append("typographic hyphens read as hyphens")
        molecule = _parse(_without_extension(text.translate(_HYPHENS).strip()))
        smiles = Chem.MolToSmiles(molecule)
        for change, note in _CHANGES:
            if (changed := change(molecule, smiles)) is not None:
                molecule, before, smiles = changed, smiles, Chem.MolToSmiles(changed)
                notes += [note] * (smiles != before)
    return Structure(molecule, smiles, tuple(notes))


def _without_extension(text: str) -> str:
    """Stereo groups, coordinates and atom labels of a CXSMILES leave the parent structure as it is."""
    if not (extended := _CXSMILES.fullmatch(text)):
        return text
    if _NO_SINGLE_STRUCTURE.search(extended[2]):
        raise DataError("the CXSMILES describes a polymer or a family of structures; give the SMILES of one molecule")
    return extended[1]


def _parse(text: str) -> Chem.Mol:
    """RDKit by itself reads "" as a molecule, and drops whatever follows a space or is not ASCII."""
    if not text:
        raise DataError("the SMILES is empty")
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"the SMILES has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    for place, character in enumerate(text, start=1):
        if not "!" <= character <= "~":
            what = "a space" if character == " " else f"U+{ord(character):04X}"
            raise DataError(f"the SMILES has {what} at position {place}")
    molecule = Chem.MolFromSmiles(text, sanitize=False)
    if molecule is None:
        raise DataError("the SMILES cannot be parsed; check its symbols, brackets and ring numbers")
    rings = molecule.GetNumBonds() - molecule.GetNumAtoms() + len(Chem.GetMolFrags(molecule))
    if molecule.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS or rings > MAX_RINGS:
        raise DataError(
            f"the molecule is too large: the limits are {MAX_HEAVY_ATOMS} heavy atoms and {MAX_RINGS} rings"
        )
    if "*" in text or "#0" in text:
        raise DataError("the SMILES has a wildcard atom, so it is not one compound")
    try:
        Chem.SanitizeMol(molecule)
    except Chem.MolSanitizeException as error:
        raise DataError(f"the structure is impossible: {error}") from None
    return molecule


# Each change is given a molecule and its canonical SMILES, and returns None where it plainly does not apply.
def _without_labels(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    if not _LABEL.search(smiles):
        return None
    Chem.RemoveStereochemistry(molecule)
    for index in range(molecule.GetNumAtoms()):
        atom = molecule.GetAtomWithIdx(index)
        atom.SetIsotope(0)
        atom.SetAtomMapNum(0)
    return molecule


def _without_hydrogens(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    return Chem.RemoveHs(molecule) if "[H]" in smiles else None


def _normalised(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    normalised: Chem.Mol = _tools().normaliser.normalize(molecule)
    return normalised


def _ionised(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    """A salt drawn with a bond to its metal becomes two ions. Complexes of other metals stay whole."""
    if not (molecule.HasSubstructMatch(_IONIC_BOND) and molecule.HasSubstructMatch(_CARBON)):
        return None
    ions = Chem.RWMol(molecule)
    for metal, partner in molecule.GetSubstructMatches(_IONIC_BOND):
        ions.RemoveBond(metal, partner)
        for atom, charge in (ions.GetAtomWithIdx(metal), 1), (ions.GetAtomWithIdx(partner), -1):
            atom.SetFormalCharge(atom.GetFormalCharge() + charge)
    Chem.SanitizeMol(ions)
    return ions.GetMol()


def _parent(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    if "." not in smiles or not molecule.HasSubstructMatch(_CARBON):
        return None
    parts = {
        Chem.MolToSmiles(_tools().uncharger.uncharge(part)): part for part in Chem.GetMolFrags(molecule, asMols=True)
    }
    # Lesser parts go first, so that sodium acetate is acetic acid and a drug's acetate is the drug.
    for lesser in SOLVENTS | INORGANIC_IONS, ORGANIC_IONS:
        rest = {smiles: part for smiles, part in parts.items() if smiles not in lesser}
        organic = {smiles: part for smiles, part in parts.items() if part.HasSubstructMatch(_CARBON)}
        parts = rest if rest.keys() & organic.keys() else rest | organic
    if len(parts) > 1:
        names = " and ".join(list(parts)[:3])
        raise DataError(f"this is a mixture of {names}; give one compound, alone or as a common salt or solvate")
    parent: Chem.Mol = next(iter(parts.values()))
    return parent


def _neutral(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    neutral: Chem.Mol | None = _tools().uncharger.uncharge(molecule) if "[" in smiles else None
    return neutral


def _canonical_tautomer(molecule: Chem.Mol, smiles: str) -> Chem.Mol | None:
    """Enumeration may be cut short, so it starts in canonical atom order and goes on from the best found."""
    for _ in range(_TAUTOMER_ROUNDS):
        ordered = Chem.MolFromSmiles(smiles)
        if ordered is None:
            raise DataError("the structure has no stable standard form")
        if not ordered.HasSubstructMatch(_MOBILE):
            break
        before, smiles = smiles, Chem.MolToSmiles(_tools().tautomers.Canonicalize(ordered, _plausibility))
        if smiles == before:
            break
    return ordered


def _plausibility(tautomer: Chem.Mol) -> int:
    """RDKit's score prizes any aromatic ring, and by itself would draw a succinimide as a dihydroxypyrrole."""
    unlikely = sum(cost * len(tautomer.GetSubstructMatches(pattern)) for pattern, cost in _UNLIKELY)
    return int(_tools().tautomers.ScoreTautomer(tautomer) - unlikely)


_CHANGES = (
    (_without_labels, "stereochemistry, isotopes and atom numbers ignored"),
    (_without_hydrogens, "explicit hydrogens made implicit"),
    (_normalised, "functional groups redrawn in their standard form"),
    (_ionised, "bond to a metal read as a salt"),
    (_parent, "salt or solvent stripped"),
    (_neutral, "charges neutralised"),
    (_canonical_tautomer, "canonical tautomer used"),
)


class _Tools:
    def __init__(self) -> None:
        self.normaliser = rdMolStandardize.Normalizer()
        self.uncharger = rdMolStandardize.Uncharger()
        self.tautomers = rdMolStandardize.TautomerEnumerator()
        self.tautomers.SetMaxTautomers(_MAX_TAUTOMERS)
        self.tautomers.SetMaxTransforms(10 * _MAX_TAUTOMERS)


_tools = cache(_Tools)
