\dt
\dt+ lending.*
\dt+ b*
\di+ book*
\dv
\ds
\dn+
\df
\df sys.wait*
\dD
\dT
\dp
\dx
\dX
\ddp
