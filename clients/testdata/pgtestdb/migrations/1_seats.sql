CREATE SCHEMA hall;
CREATE TABLE hall.seats (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), seat int);
CREATE UNIQUE INDEX ASYNC sold_once ON hall.seats (seat);
