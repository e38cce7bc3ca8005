"""Both kinds of test case, each of which must leave the next test no rows."""

from django.contrib.auth.models import Permission, User
from django.db import IntegrityError
from django.db.models import Count
from django.test import TestCase, TransactionTestCase

from shop.models import Order


class Checks:
    def setUp(self):
        self.user = User.objects.create(username="ana")
        Order.objects.bulk_create(Order(customer=self.user, number=f"A-{n}") for n in range(3))

    def test_queries(self):
        self.user.user_permissions.add(Permission.objects.get(codename="add_order"))
        self.assertTrue(self.user.has_perm("shop.add_order"))
        self.assertEqual([user.n for user in User.objects.annotate(n=Count("order")).iterator()], [3])

    def test_a_number_is_used_once(self):
        with self.assertRaises(IntegrityError):
            self.user.order_set.create(number="A-1")


class RolledBack(Checks, TestCase):
    pass


class Flushed(Checks, TransactionTestCase):
    pass
