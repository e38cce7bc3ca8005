"""Changes of the schema that DSQL takes only in another form than PostgreSQL does."""

from django.contrib.auth.models import User
from django.db import IntegrityError, connection, models
from django.test import TransactionTestCase
from django.test.utils import isolate_apps


class Changes(TransactionTestCase):
    @isolate_apps("shop")
    def setUp(self):
        class Shelf(models.Model):
            id = models.SmallAutoField(primary_key=True)
            code = models.IntegerField(null=True, unique=True)
            size = models.IntegerField(null=True, db_index=True)

        self.Shelf = Shelf
        self.change("create_model")
        self.addCleanup(self.change, "delete_model")

    def change(self, operation, *args):
        with connection.schema_editor() as editor:
            getattr(editor, operation)(self.Shelf, *args)

    def test_old_rows_fail_a_new_constraint(self):
        self.Shelf.objects.bulk_create([self.Shelf(size=0), self.Shelf(size=0)])
        for constraint in (
            models.UniqueConstraint(fields=["code"], nulls_distinct=False, name="one_code"),
            models.CheckConstraint(condition=models.Q(size__gt=0), name="has_room"),
        ):
            with self.assertRaisesMessage(IntegrityError, "the job of this statement failed"):
                self.change("add_constraint", constraint)

    def test_keys_and_indexes_can_be_removed(self):
        constraint = models.UniqueConstraint(fields=["code", "size"], name="one_pair")
        self.change("add_constraint", constraint)
        self.change("remove_constraint", constraint)
        for name in "code", "size":
            plain = models.IntegerField(null=True)
            plain.set_attributes_from_name(name)
            plain.model = self.Shelf
            self.change("alter_field", self.Shelf._meta.get_field(name), plain)
        with connection.cursor() as cursor:
            self.assertEqual(list(connection.introspection.get_constraints(cursor, "shop_shelf")), ["shop_shelf_pkey"])

    def test_small_ids_stay_small(self):
        first = User.objects.create(username="ana")
        connection.close()
        self.assertEqual(User.objects.create(username="bo").id, first.id + 1)
