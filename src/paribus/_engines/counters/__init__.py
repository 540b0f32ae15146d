"""The engine for CatBoost models with counters."""
