"""Synthetic laboratory exports: six correlated, skewed compounds, of which four drive the odour."""

import numpy as np
import pandas as pd

TARGET = "복합악취(희석배수)"
AMMONIA, SULPHIDE, ACETIC, AMINE = "암모니아(ppm)", "황화수소(ppm)", "아세트산(㎍/㎥)", "트리메틸아민(ppb)"
PROPIONIC, BUTYRIC = "프로피온산(ppb)", "뷰티르산(ppb)"
TRUE_FORMS = {AMMONIA: "linear", SULPHIDE: "saturating", ACETIC: "step", AMINE: "saturating"}
WITHOUT_EFFECT = (PROPIONIC, BUTYRIC)


def measurements(seed, n_rows=200):
    random = np.random.default_rng(seed)
    common = random.normal(size=n_rows)

    def sharing(other, correlation):
        return correlation * other + np.sqrt(1 - correlation**2) * random.normal(size=n_rows)

    acetic = sharing(common, 0.9)
    table = pd.DataFrame(
        {
            AMMONIA: 4.9 * np.exp(0.52 * sharing(common, 0.9)),
            SULPHIDE: 0.042 * np.exp(1.15 * sharing(common, 0.88)),
            ACETIC: 35 * np.exp(0.65 * acetic),
            PROPIONIC: 14 * np.exp(0.66 * sharing(acetic, 0.98)),
            BUTYRIC: 6 * np.exp(0.65 * sharing(common, 0.9)),
            AMINE: 0.52 * np.exp(1.05 * sharing(common, 0.72)),
        }
    )
    log10 = (
        1.7
        + 0.046 * table[AMMONIA]
        + 0.76 * table[SULPHIDE] / (table[SULPHIDE] + 0.05)
        + 0.4 * (table[ACETIC] > 40)
        + 0.5 * table[AMINE] / (table[AMINE] + 1)
        + random.normal(0, 0.1, n_rows)
    )
    return table.round(3).assign(**{TARGET: (10**log10).round().astype(int)})


def write_export(path, seed, n_rows=200):
    """As a Korean instrument saves it: CP949, a title, sample numbers, detection limits and thousands separators."""
    table = measurements(seed, n_rows)
    table[SULPHIDE] = [value if value >= 0.01 else "<0.01" if value >= 0.006 else "ND" for value in table[SULPHIDE]]
    table[AMINE] = [value if value >= 0.09 else "불검출" for value in table[AMINE]]
    table[TARGET] = [f"{value:,}" for value in table[TARGET]]
    table.insert(0, "시료번호", [f"S-{row}" for row in range(n_rows)])
    path.write_bytes(("악취 측정결과 (합성 자료),,,,,,,\n" + table.to_csv(index=False)).encode("cp949"))
    return path
