"""Stores hold bytes and know no ranking: tables of fields, a journal, and one conditional write."""
