require_relative "members_test"

class SchemaTest < Minitest::Test
  def database = ActiveRecord::Base.connection

  def dump = ActiveRecord::SchemaDumper.dump(database, StringIO.new).string

  def teardown = database.execute("CALL emulator.reset()")

  def test_a_key_keeps_all_its_columns
    assert_equal %w[book_id day], database.primary_keys(:loans)
  end

  # Rails prepares its test database so.
  def test_a_dump_loads
    schema = dump
    eval schema
    database.execute "CALL emulator.finish_jobs()"
    assert_equal schema, dump
  end
end
