"""What accompanies a compound in its salts and solvates, as canonical SMILES of the neutral forms."""

from rdkit import Chem, rdBase


def _canonical(listing: str) -> frozenset[str]:
    with rdBase.BlockLogs():  # it remarks on the lone proton
        return frozenset(Chem.MolToSmiles(Chem.MolFromSmiles(smiles)) for smiles in listing.split())


SOLVENTS = _canonical(
    """
    O  CO  CCO  CCCO  CC(C)O  CCCCO  CC(C)(C)O  CC(C)=O  CC#N  CCOCC  CCOC(C)=O  C1CCOC1  C1COCCO1
    CN(C)C=O  C[S+](C)[O-]  ClCCl  ClC(Cl)Cl  c1ccccc1  Cc1ccccc1
    """
)

INORGANIC_IONS = _canonical(
    """
    [H+]  [Li+]  [Na+]  [K+]  [Rb+]  [Cs+]  [Mg+2]  [Ca+2]  [Sr+2]  [Ba+2]  [Zn+2]  [Al+3]  [Ag+]
    [Li]  [Na]  [K]  [Mg]  [Ca]  N  F  Cl  Br  I  [F-]  [Cl-]  [Br-]  [I-]
    OS(O)(=O)=O  OS(O)=O  OP(O)(O)=O  O[N+]([O-])=O  O[Cl+3]([O-])([O-])[O-]  OC(O)=O  N#CS
    F[B-](F)(F)F  F[P-](F)(F)(F)(F)F
    """
)

ORGANIC_IONS = _canonical(
    """
    OC=O  CC(O)=O  OC(=O)C(F)(F)F  OCC(O)=O  CC(O)C(O)=O  OC(=O)C(O)=O  OC(=O)CC(O)=O  OC(=O)CCC(O)=O
    OC(=O)C=CC(O)=O  OC(=O)CC(O)C(O)=O  OC(=O)C(O)C(O)C(O)=O  OC(=O)CC(O)(CC(O)=O)C(O)=O
    OCC(O)C(O)C(O)C(O)C(O)=O  OC(=O)c1ccccc1  OC(=O)c1ccc2ccccc2c1O
    OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(O)=O)cc3ccccc23)c1O
    CS(O)(=O)=O  CCS(O)(=O)=O  OCCS(O)(=O)=O  COS(O)(=O)=O  OS(=O)(=O)C(F)(F)F  OS(=O)(=O)c1ccccc1
    Cc1ccc(cc1)S(O)(=O)=O  OS(=O)(=O)c1ccc2ccccc2c1  CC1(C)C2CCC1(CS(O)(=O)=O)C(=O)C2
    CNC  CCNCC  CCN(CC)CC  CC(C)N  CC(C)(C)N  NCCO  OCCNCCO  OCCN(CCO)CCO  NCCN  NC(CO)(CO)CO
    C[N+](C)(C)CCO  CNCC(O)C(O)C(O)C(O)CO  NCCCCC(N)C(O)=O  NC(CCCNC(N)=N)C(O)=O
    """
)
