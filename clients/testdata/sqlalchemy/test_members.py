import pytest
from sqlalchemy import create_engine, exc
from sqlalchemy.orm import Session
from models import Member

def test_a_mail_is_taken_once(database):
    with Session(create_engine("postgresql+psycopg://", use_native_hstore=False)) as session:
        session.add(Member(mail="a@example.com"))
        session.commit()
        session.add(Member(mail="a@example.com"))
        with pytest.raises(exc.IntegrityError):
            session.commit()
