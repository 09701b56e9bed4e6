"""What users have today: zat reads a Zeek conn log, and an IsolationForest marks its odd rows."""

import sys

from sklearn.ensemble import IsolationForest
from zat.dataframe_to_matrix import DataFrameToMatrix
from zat.log_to_dataframe import LogToDataFrame

FEATURES = [
    "id.resp_p",
    "proto",
    "service",
    "duration",
    "orig_bytes",
    "resp_bytes",
    "conn_state",
    "orig_pkts",
    "resp_pkts",
]

connections = LogToDataFrame().create_dataframe(sys.argv[1])[FEATURES]
connections["duration"] = connections["duration"].dt.total_seconds()
matrix = DataFrameToMatrix().fit_transform(connections)
print((IsolationForest(random_state=0).fit(matrix).predict(matrix) == -1).sum())
