"""Simulated tables that raise choices. One has names that a shell would take apart."""

from tests.client.assay import ASSAY
from tests.service.harness import rows_of

DRUG, PRODUCT = "Ann's $drug", "product (λ=600) mg"
ANSWERS = ("It repeats the value above", "Nothing was detected")

_PRODUCTS = ["ND", "ND", 2.1, 4.4, 6.3, 7.1, 7.6, 7.4, "ND", "ND", 1.2, 2.9, 4.1, 4.9, 5.2, 5.5]
_COLUMNS = {
    DRUG: ["cisplatin", *[""] * 7, "taxol", *[""] * 7],
    "temp": [20, 25, 30, 35, 40, 45, 50, 55] * 2,
    PRODUCT: _PRODUCTS,
}
AMBIGUOUS = rows_of(**_COLUMNS)

UNDER_HEADINGS = rows_of(
    temp=["cisplatin", 20, 25, 30, 35, 40, "taxol", 20, 25, 30, 35, 40],
    signal=["", 2.1, 3.9, 5.2, 5.8, 5.1, "", 3.2, 4.8, 6.4, 6.7, 6.1],
)
ARE_HEADINGS = "Each names the rows under it"

WITH_ITS_SD = [row | {"SD": 0.1 + k * k % 7 / 100} for k, row in enumerate(ASSAY)]
