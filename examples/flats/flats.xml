<wrapper runtime="browser" delay="0.1" refresh="6h">
  <parameter name="city" default="Brno"/>
  <start url="http://127.0.0.2:8410/"/>
  <fill text="Město" value="{city}"/>
  <submit/>
  <pages>
    <record name="flat" css=".offer">
      <field name="title" css="h2"/>
      <field name="area" css=".area" type="area"/>
      <field name="price" css=".price" type="price"/>
      <if field="price" not="yes"><skip/></if>
      <follow css="h2 a">
        <wait css="#facts dd"/>
        <field name="floor" css="dd" label="Patro" type="integer"/>
        <field name="lift" css="dd" label="Výtah" type="yes/no"/>
        <field name="agency" css="dd" label="Kancelář"/>
      </follow>
    </record>
  </pages>
</wrapper>
