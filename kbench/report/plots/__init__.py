"""Figures. Each kind turns a section into panels."""
