"""The drawings, panels and flame graph of a header set, for the graph viewer and the exports."""
