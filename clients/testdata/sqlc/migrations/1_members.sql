CREATE TABLE members (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    mail text NOT NULL,
    joined timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ASYNC members_mail ON members (mail);
