\du
\l
\dA
\db
