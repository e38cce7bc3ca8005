CREATE UNIQUE INDEX ASYNC one_mail ON authors (lower(mail));
