class CreateLoans < ActiveRecord::Migration[6.1]
  def change
    create_table(:books, id: :uuid) { |t| t.references :member, type: :uuid, foreign_key: true }
    create_table(:loans, primary_key: [:book_id, :day]) do |t|
      t.uuid :book_id
      t.integer :day
      t.integer :fee
    end
    add_foreign_key :loans, :books
    add_check_constraint :loans, "fee >= 0"
  end
end
