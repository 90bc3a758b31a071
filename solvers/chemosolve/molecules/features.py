"""Features of a structure, each named in words. None comes from another model of logP.

Atoms are written much as in SMILES: lower case is aromatic, and a leading = or # is a multiple bond.
Stored models depend on these names; their check samples notice any change.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors, rdPartialCharges
from rdkit.Chem.Scaffolds import MurckoScaffold

from chemosolve.arrays import Ints
from chemosolve.errors import DataError
from chemosolve.molecules.description import FAMILY_WEIGHTS, Description
from chemosolve.molecules.standardise import standardise

_ENVIRONMENTS = ("group", "group with its neighbours' hydrogens", "pair of atoms")
_POLAR_PATTERN = ("pair of atoms", "pair of elements", "polar surroundings", "any molecule")

_BONDS = {Chem.BondType.DOUBLE: "=", Chem.BondType.TRIPLE: "#", Chem.BondType.AROMATIC: ":"}
_POLAR = frozenset(["N", "n", "O", "o", "S", "s", "P"])
_ACCEPTORS = frozenset(["O", "OH", "=O", "O-", "o", "n", "=N", "=NH", "#N", "N", "NH2"])
_PAIR_REACH = 7  # bonds
_CHARGE_BIN = 0.05
_ODD = 0x1E3779B97F4A7C15  # spreads the keys of a feature's repeats


def describe_all(smiles: Sequence[str]) -> list[Description | str]:
    outcomes: list[Description | str] = []
    with rdBase.BlockLogs():
        for text in smiles:
            try:
                outcomes.append(describe(text))
            except DataError as error:
                outcomes.append(str(error))
            except (ValueError, RuntimeError) as error:  # RDKit's own objections to an exotic structure
                outcomes.append(f"the structure cannot be processed: {str(error).strip().splitlines()[0]}")
    return outcomes


def describe(smiles: str) -> Description:
    structure = standardise(smiles)
    graph = _Graph(structure.molecule)
    families = {family: Counter(names) for family, names in graph.features().items()}
    return Description(
        smiles=structure.smiles,
        notes=structure.notes,
        scaffold=MurckoScaffold.MurckoScaffoldSmiles(mol=structure.molecule),  # type: ignore[no-untyped-call]
        elements=frozenset(element.capitalize() for element in graph.elements),
        heavy_atoms=len(graph.elements),
        heteroatoms=len(graph.heteroatoms),
        keys=np.array([_key(family, name) for family in FAMILY_WEIGHTS for name in families[family]], dtype=np.int64),
        counts=np.array([n for family in FAMILY_WEIGHTS for n in families[family].values()]),
        family_sizes=tuple(len(families[family]) for family in FAMILY_WEIGHTS),
        environments=_as_set(families, _ENVIRONMENTS),
        polar_pattern=_as_set(families, _POLAR_PATTERN),
        bulk=np.array(graph.bulk(), dtype=float),
    )


def feature_names(smiles: str) -> dict[int, str]:
    """The name of each counted feature of a structure, by key."""
    families = _Graph(standardise(smiles).molecule).features()
    return {_key(family, name): f"{family}: {name}" for family in FAMILY_WEIGHTS for name in families[family]}


@lru_cache(maxsize=1 << 16)
def _key(family: str, name: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{family}: {name}".encode(), digest_size=8).digest()) >> 1


def _as_set(families: dict[str, Counter[str]], chosen: Sequence[str]) -> Ints:
    keys = [
        (_key(family, name) + repeat * _ODD) % (1 << 63)
        for family in chosen
        for name, count in families[family].items()
        for repeat in range(count)
    ]
    return np.array(keys, dtype=np.int64)


class _Graph:
    def __init__(self, molecule: Chem.Mol) -> None:
        self._molecule = molecule
        self._atoms = [molecule.GetAtomWithIdx(index) for index in range(molecule.GetNumAtoms())]
        self._bonded: list[list[tuple[str, int]]] = [[] for _ in self._atoms]
        open_bonds = []
        for index in range(molecule.GetNumBonds()):
            bond = molecule.GetBondWithIdx(index)
            symbol, first, second = (
                _BONDS.get(bond.GetBondType(), "-"),
                bond.GetBeginAtomIdx(),
                bond.GetEndAtomIdx(),
            )
            self._bonded[first].append((symbol, second))
            self._bonded[second].append((symbol, first))
            if symbol == "-" and not bond.IsInRing():
                open_bonds.append((first, second))
        self._rotatable = sum(len(self._bonded[a]) > 1 and len(self._bonded[b]) > 1 for a, b in open_bonds)
        self.elements = [a.GetSymbol().lower() if a.GetIsAromatic() else a.GetSymbol() for a in self._atoms]
        self.heteroatoms = [index for index, element in enumerate(self.elements) if element not in ("C", "c")]
        self._types = [self._type(index) for index in range(len(self._atoms))]
        self._rings = molecule.GetRingInfo().AtomRings()

    def _type(self, index: int) -> str:
        atom, bonds, element = self._atoms[index], self._bonded[index], self.elements[index]
        multiple = "".join(sorted(symbol for symbol, _ in bonds if symbol in "=#"))
        hydrogens, charge = atom.GetTotalNumHs(), atom.GetFormalCharge()
        name = multiple + element + ("H" if hydrogens else "") + (str(hydrogens) if hydrogens > 1 else "")
        name += ("+" if charge > 0 else "-") * abs(charge) + "." * atom.GetNumRadicalElectrons()
        return name + ("[substituted]" if element == "n" and len(bonds) == 3 else "")

    def _grown(self, centres: list[str], branches: list[str]) -> list[str]:
        return [
            centre + "".join(sorted(f"({symbol}{branches[other].lstrip('=#')})" for symbol, other in bonds))
            for centre, bonds in zip(centres, self._bonded, strict=True)
        ]

    def features(self) -> dict[str, list[str]]:
        elements, types = self.elements, self._types
        cyclic = {index for ring in self._rings for index in ring}
        atoms = [
            f"{name}[ring]" if index in cyclic and elements[index][0].isupper() else name
            for index, name in enumerate(types)
        ]
        groups, detailed = self._grown(types, elements), self._grown(atoms, atoms)
        distances = Chem.GetDistanceMatrix(self._molecule)[self.heteroatoms][:, self.heteroatoms].astype(int).tolist()
        pairs = [
            (first, second, distances[i][j])
            for i, first in enumerate(self.heteroatoms)
            for j, second in enumerate(self.heteroatoms[:i])
            if distances[i][j] <= _PAIR_REACH
        ]

        def paired(names: list[str]) -> list[str]:
            return [f"{min(names[a], names[b])} and {max(names[a], names[b])}, {d} bonds apart" for a, b, d in pairs]

        surroundings = []
        for index, row in zip(self.heteroatoms, distances, strict=True):
            polar = [d for d, other in zip(row, self.heteroatoms, strict=True) if elements[other] in _POLAR]
            surroundings += [
                f"{types[index]} with {min(polar.count(d), 3)} polar atoms {d} bonds away" for d in (2, 3, 4, 5)
            ]
        return {
            "any molecule": [""],  # so that two molecules without heteroatoms are alike in their polar pattern
            "atom": atoms,
            "group": groups,
            "group with its neighbours' hydrogens": detailed,
            "extended group": self._grown(groups, groups),
            "extended group with hydrogens": self._grown(detailed, detailed),
            "ring": [" ".join(sorted(elements[index] for index in ring)) for ring in self._rings],
            "partial charge": self._charges(),
            "pair of elements": paired(elements),
            "pair of atoms": paired(types),
            "pair of groups": paired(groups),
            "polar surroundings": surroundings,
        }

    def _charges(self) -> list[str]:
        """Gasteiger charges in overlapping bins, so that no single bin edge decides much."""
        rdPartialCharges.ComputeGasteigerCharges(self._molecule)
        names = []
        for element, atom in zip(self.elements, self._atoms, strict=True):
            charge = atom.GetDoubleProp("_GasteigerCharge")
            if math.isfinite(charge):  # it has no parameters for some elements
                half = math.floor(2 * charge / _CHARGE_BIN + 1e-6)
                names += [f"{element} near {centre * _CHARGE_BIN / 2:+.3f}" for centre in (half, half + 1)]
        return names

    def bulk(self) -> list[float]:
        molecule, elements, types = self._molecule, Counter(self.elements), Counter(self._types)
        return [
            len(self.elements),
            rdMolDescriptors.CalcTPSA(molecule),
            sum(n for name, n in types.items() if "H" in name and name.lstrip("=#")[0] in "NnOS"),
            sum(n for name, n in types.items() if name in _ACCEPTORS),
            self._rotatable,
            sum(all(self.elements[index].islower() for index in ring) for ring in self._rings),
            len(self._rings),
            *(elements[element] for element in ("C", "c", "N", "n", "O", "F")),
            elements["Cl"] + elements["Br"] + elements["I"],
            elements["S"] + elements["s"],
            sum(elements[element] for element in _POLAR),
            types["CH2"],
            types["N"] + types["NH"] + types["NH2"],
            Chem.GetFormalCharge(molecule),
        ]
