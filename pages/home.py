import streamlit as st

from plat_core.paths import ASSETS
from plat_core.ui import warm_up
from plat_core.ui.navigation import go_to, link

st.title("PLAT: Parallel Latent Attention Transformer")
st.markdown(
    "Find out whether gene expression predicts a trait, which genes and pathways carry the signal, and how "
    "far to trust them. Everything runs on this computer."
)

with st.container(horizontal=True, vertical_alignment="center"):
    if st.button("Run the breast cancer example", type="primary"):
        from plat_core.ui.training import start_example

        start_example()
        go_to("train")
    st.caption("Predicts oestrogen receptor status in real TCGA tumours. It takes a few seconds.")

st.image(ASSETS / "network.svg", width=900)

for column, (page, title, text) in zip(
    st.columns(3, border=True),
    (
        ("data", "Bring your own data", "An expression table and a sample sheet, as you saved them."),
        ("simulate", "Explore a simulation", "Set the size and the difficulty. The right answer is known."),
        ("runs", "Open an earlier run", "Every analysis is saved, and can be compared or shared."),
    ),
    strict=True,
):
    with column:
        link(page, title)
        st.caption(text)

warm_up.start()
