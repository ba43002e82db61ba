"""Streamlit pieces that pages share. No other package imports Streamlit."""
